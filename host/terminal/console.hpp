// What the user sees: results on standard output, and all else on standard error.
#ifndef UELU_HOST_TERMINAL_CONSOLE_HPP_
#define UELU_HOST_TERMINAL_CONSOLE_HPP_

#include <string>
#include <string_view>
#include <vector>

namespace uelu::host {

// To standard output, as it is.
void Print(std::string_view text);
// From now on Print writes to standard error, so that a program reads only what PrintReserved does.
void ReserveStandardOutput();
void PrintReserved(std::string_view text);
// Whether all that was printed has been written.
bool PrintedAll();

// One line each, to standard error.
void Say(std::string_view line);
void Notice(std::string_view message);
void Warn(std::string_view message);

bool OnTerminal();
// On a terminal, keeps these lines below all others until the next call. Elsewhere, nothing.
void ShowLiveLines(std::vector<std::string> lines);

// The rows as lines, with each column as wide as its widest cell.
std::string Columns(const std::vector<std::vector<std::string>>& rows,
                    std::string_view indent = "");

// Such as "45 s", "12 min 5 s", "3 h 20 min" or "2 d 4 h".
std::string FormatDuration(double seconds);

}  // namespace uelu::host

#endif  // UELU_HOST_TERMINAL_CONSOLE_HPP_
