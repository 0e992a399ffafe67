#include "host/terminal/console.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "sdk/base/unicode.hpp"

namespace uelu::host {
namespace {

std::vector<std::string>& LiveLines() {
  static std::vector<std::string> lines;
  return lines;
}

std::FILE*& PrintStream() {
  static std::FILE* stream = stdout;
  return stream;
}

void Write(std::FILE* stream, std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stream);
  std::fflush(stream);
}

bool StartsCharacter(char byte) { return !IsContinuationByte(byte); }
std::size_t Width(std::string_view text) { return std::ranges::count_if(text, StartsCharacter); }

// Labels and plugins' messages must not be able to move the cursor.
std::string Printable(std::string_view text, bool one_line) {
  std::string printable(text);
  for (char& c : printable) {
    if (c >= 0 && c < ' ' && (one_line || (c != '\n' && c != '\t'))) c = ' ';
  }
  return printable;
}

std::string EraseLiveLines() {
  return LiveLines().empty() ? "" : absl::StrCat("\r\x1b[", LiveLines().size(), "A\x1b[J");
}

std::string DrawLiveLines() {
  std::string text;
  for (const std::string& line : LiveLines()) absl::StrAppend(&text, line, "\n");
  return text;
}

void WriteAboveLiveLines(std::FILE* stream, std::string_view text) {
  Write(stderr, EraseLiveLines());
  Write(stream, text);
  Write(stderr, DrawLiveLines());
}

}  // namespace

void Print(std::string_view text) { WriteAboveLiveLines(PrintStream(), text); }

void ReserveStandardOutput() { PrintStream() = stderr; }
void PrintReserved(std::string_view text) { WriteAboveLiveLines(stdout, text); }

bool PrintedAll() { return std::ferror(stdout) == 0; }

void Say(std::string_view line) {
  Write(stderr, absl::StrCat(EraseLiveLines(), Printable(line, false), "\n", DrawLiveLines()));
}

void Notice(std::string_view message) { Say(absl::StrCat("note: ", message)); }
void Warn(std::string_view message) { Say(absl::StrCat("warning: ", message)); }

bool OnTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb");
}

void ShowLiveLines(std::vector<std::string> lines) {
  if (!OnTerminal()) return;
  // A line that wraps or scrolls away could not be erased.
  winsize size{};
  if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col < 2 || size.ws_row < 2) {
    size = {24, 80, 0, 0};
  }
  lines.resize(std::min<std::size_t>(lines.size(), size.ws_row - 1));
  for (std::string& line : lines) {
    line = Printable(line, true);
    while (Width(line) >= size.ws_col) line.pop_back();
  }
  const std::string erase = EraseLiveLines();
  LiveLines() = std::move(lines);
  Write(stderr, erase + DrawLiveLines());
}

std::string Columns(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      line += Printable(row[i], true) + std::string(widths[i] - Width(row[i]) + 2, ' ');
    }
    absl::StrAppend(&text, line.erase(line.find_last_not_of(' ') + 1), "\n");
  }
  return text;
}

std::string FormatDuration(double seconds) {
  if (seconds < 9.95) return absl::StrFormat("%.1f s", seconds);
  const long long whole = std::llround(seconds);
  if (whole < 60) return absl::StrCat(whole, " s");
  if (whole < 3600) return absl::StrCat(whole / 60, " min ", whole % 60, " s");
  if (whole < 86400) return absl::StrCat(whole / 3600, " h ", whole % 3600 / 60, " min");
  return absl::StrCat(whole / 86400, " d ", whole % 86400 / 3600, " h");
}

}  // namespace uelu::host
