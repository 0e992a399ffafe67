#include "host/study/names.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::host {
namespace {

constexpr std::size_t kLongestName = 100;

std::string FaultOf(std::string_view name) {
  if (name.empty()) return "it is empty";
  if (name.size() > kLongestName) return absl::StrCat("it is longer than ", kLongestName, " bytes");
  if (name[0] == '.' || name[0] == '-' || name[0] == '[') {
    return absl::StrCat("it starts with \"", name.substr(0, 1), "\"");
  }
  if (name.front() == ' ' || name.back() == ' ') return "it starts or ends with a space";
  if (const std::size_t at = name.find_first_of("/\\,="); at != std::string_view::npos) {
    return absl::StrCat("it contains \"", name.substr(at, 1), "\"");
  }
  for (std::size_t at = 0; at < name.size();) {
    const std::optional<char32_t> character = NextCodePoint(name, at);
    if (!character) return "it is not UTF-8";
    if (*character < ' ' || *character == 0x7F) return "it contains a control character";
  }
  return "";
}

// What a metric measures, whatever the split: "loss" for "best_val_loss".
std::string QuantityOf(const std::string& metric) {
  std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(metric), absl::ByAnyChar("_-/. "), absl::SkipEmpty());
  std::erase_if(words, [](const std::string& word) {
    return AmongNames(
        word, {"train", "val", "valid", "validation", "dev", "eval", "test", "best", "final"});
  });
  return absl::StrJoin(words, "_");
}

}  // namespace

absl::Status CheckName(std::string_view name) {
  const std::string fault = FaultOf(name);
  if (fault.empty()) return absl::OkStatus();
  return Invalid("\"", absl::Utf8SafeCEscape(name.substr(0, kLongestName)),
                 "\" cannot be a name, since ", fault,
                 "; names become file names, so keep such text for a label");
}

bool SameName(std::string_view a, std::string_view b) { return absl::EqualsIgnoreCase(a, b); }

bool AmongNames(std::string_view name, const std::vector<std::string>& names) {
  return std::ranges::any_of(names,
                             [&](const std::string& other) { return SameName(name, other); });
}

std::optional<bool> IsLowerBetterByName(const std::string& metric, const std::string& other,
                                        bool is_lower_better_for_other) {
  const std::string quantity = QuantityOf(metric);
  if (quantity == QuantityOf(other)) return is_lower_better_for_other;
  if (AmongNames(quantity,
                 {"loss", "error", "perplexity", "ppl", "bpb", "nll", "mse", "rmse", "mae"}))
    return true;
  if (AmongNames(quantity, {"accuracy", "acc", "top1", "top5", "f1", "auc"})) return false;
  return std::nullopt;
}

Setting ScriptMetricsSetting(const std::string& deciding, const std::string& validation) {
  return Setting::Text("script.metrics", deciding + "\n" + validation, "The entry's metrics")
      .NotIdentity()
      .ChangesDataOrMetric();
}

}  // namespace uelu::host
