// What the user sees: results on standard output, and all else on standard error.
#ifndef UELU_HOST_TERMINAL_CONSOLE_HPP_
#define UELU_HOST_TERMINAL_CONSOLE_HPP_

#include <string>
#include <string_view>
#include <vector>

namespace uelu::host {

// Writes the text to standard output, and adds no line break.
void Print(std::string_view text);
// Redirects Print to standard error, so that only PrintReserved writes to standard output. This
// keeps the output of --json fit for a program to read.
void ReserveStandardOutput();
void PrintReserved(std::string_view text);
// False if a write to standard output has failed.
bool PrintedAll();

// Each writes one line to standard error. Notice puts "note: " before it, and Warn "warning: ".
void Say(std::string_view line);
void Notice(std::string_view message);
void Warn(std::string_view message);

bool OnTerminal();
// On a terminal, keeps these lines below all other output until the next call replaces them. Does
// nothing if standard error is not a terminal.
void ShowLiveLines(std::vector<std::string> lines);

// The rows as lines, with each column as wide as its widest cell.
std::string Columns(const std::vector<std::vector<std::string>>& rows,
                    std::string_view indent = "");

// Such as "45 s", "12 min 5 s", "3 h 20 min" or "2 d 4 h".
std::string FormatDuration(double seconds);

}  // namespace uelu::host

#endif  // UELU_HOST_TERMINAL_CONSOLE_HPP_
