#include "plugins/experiments/script/ending.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <vector>

#include "plugins/experiments/script/command.hpp"

namespace uelu::script {
namespace {

std::vector<std::string_view> LinesOf(std::string_view log) {
  return absl::StrSplit(log, absl::ByAnyChar("\r\n"), absl::SkipWhitespace());
}

// The exception of the last Python traceback that ended a process. torchrun's own, which has no
// message, only says that a child failed.
std::string_view LastException(const std::vector<std::string_view>& lines) {
  std::string_view exception;
  std::size_t margin = std::string_view::npos;  // in a traceback: the width of a rank's prefix
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    if (const std::size_t at = line.find("Traceback (most recent call last)"); at != line.npos) {
      if (i == 0 || !absl::StrContains(lines[i - 1], "Exception ignored")) margin = at;
    } else if (margin < line.size() && line[margin] != ' ') {
      if (!absl::StrContains(line, "ChildFailedError")) exception = line;
      margin = std::string_view::npos;
    }
  }
  return exception;
}

// What a shell says of a program that a signal ended.
bool TellsOfSignal(std::string_view line) {
  return std::ranges::any_of(std::array{"Killed", "Segmentation fault", "Aborted", "Bus error"},
                             [&](const char* word) { return absl::StrContains(line, word); });
}

bool IsLengthOfTraining(const Value& value) {
  constexpr std::array kNames = {"steps", "iters", "iterations"};
  constexpr std::array kPrefixes = {"", "max_", "num_", "n_", "total_", "train_"};
  return value.type == UELU_TYPE_INTEGER && std::ranges::any_of(kNames, [&](const char* name) {
           return std::ranges::any_of(kPrefixes, [&](const char* prefix) {
             return value.name == absl::StrCat(prefix, name);
           });
         });
}

}  // namespace

std::string CauseOfFailure(std::string_view log) {
  constexpr std::size_t kLastLines = 20;
  const std::vector<std::string_view> lines = LinesOf(log);
  if (const std::string_view exception = LastException(lines); !exception.empty())
    return std::string(exception);
  for (std::size_t back = 1; back <= std::min(kLastLines, lines.size()); ++back) {
    const std::string_view line = lines[lines.size() - back];
    if (absl::StrContainsIgnoreCase(line, "error") || TellsOfSignal(line)) return std::string(line);
  }
  return lines.empty() ? "" : std::string(lines.back());
}

std::string SignOfDeathInPipeline(std::string_view log, const CurveEnd& end,
                                  const Request& request) {
  const std::vector<std::string_view> lines = LinesOf(log);
  if (const std::string_view exception = LastException(lines); !exception.empty())
    return std::string(exception);
  if (const auto line = std::ranges::find_if(lines, TellsOfSignal); line != lines.end())
    return std::string(absl::StripAsciiWhitespace(*line));
  // The last evaluation may fall short of the last step, but by less than the gap between two.
  const double next_evaluation = 2 * end.step - end.step_before;
  for (const Value& value : OwnSettings(request)) {
    if (IsLengthOfTraining(value) && next_evaluation < static_cast<double>(value.integer))
      return absl::StrCat(value.name, " is ", value.integer);
  }
  return "";
}

}  // namespace uelu::script
