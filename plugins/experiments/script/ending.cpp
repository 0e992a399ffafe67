#include "plugins/experiments/script/ending.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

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

// Whether the line is a shell's message that a signal killed a program.
bool TellsOfSignal(std::string_view line) {
  const std::string_view alone = absl::StripSuffix(line, " (core dumped)");
  return std::ranges::any_of(
      std::array{"Killed", "Segmentation fault", "Aborted", "Bus error"}, [&](const char* word) {
        return alone == word ||
               (absl::StrContains(line, ": line ") && absl::StrContains(line, word));
      });
}

bool IsLengthOfTraining(const Value& value, std::string_view counter) {
  std::string_view unit = value.name;
  for (const char* prefix : {"max_", "num_", "n_", "total_", "train_"})
    absl::ConsumePrefix(&unit, prefix);
  return value.type == UELU_TYPE_INTEGER &&
         (counter == "epoch" ? unit == "epochs"
                             : unit == "steps" || unit == "iters" || unit == "iterations");
}

std::string SignInLog(std::string_view log) {
  const std::vector<std::string_view> lines = LinesOf(log);
  if (const std::string_view exception = LastException(lines); !exception.empty())
    return std::string(exception);
  const auto line = std::ranges::find_if(lines, TellsOfSignal);
  return line == lines.end() ? "" : std::string(*line);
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

std::string SignOfDeath(std::string_view log, const CurveEnd& end, const Request& request,
                        bool has_wrapper) {
  const std::vector<Value> settings = OwnSettings(request);
  const auto length = std::ranges::find_if(
      settings, [&](const Value& value) { return IsLengthOfTraining(value, end.counter); });
  std::string sign = SignInLog(log);
  if (length == settings.end()) return has_wrapper ? sign : "";
  // The last evaluation may fall short of the last step, but by less than the gap between two.
  const double next_evaluation = 2 * end.step - end.step_before;
  if (next_evaluation >= static_cast<double>(length->integer)) return "";
  return sign.empty() && has_wrapper ? absl::StrCat(length->name, " is ", length->integer) : sign;
}

}  // namespace uelu::script
