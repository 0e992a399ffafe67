#include "sdk/weights/unwrap.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace uelu::weights {
namespace {

using Arrays = std::map<std::string, Array>;

// save_model's metadata maps each name that it left out to the one that it kept.
void RestoreTies(File& file) {
  for (const auto& [dropped, kept] : file.metadata) {
    if (const auto array = file.arrays.find(kept); array != file.arrays.end())
      file.arrays.try_emplace(dropped, array->second);
  }
}

// How many of the model's names there are under each prefix, which is empty or ends in a dot.
std::map<std::string, int> CountByPrefix(const Arrays& model, const Arrays& arrays) {
  std::map<std::string, int> counts;
  for (const auto& [name, array] : arrays) {
    for (std::size_t start = 0; start < name.size(); ++start) {
      if ((start == 0 || name[start - 1] == '.') && model.contains(name.substr(start)))
        ++counts[name.substr(0, start)];
    }
  }
  return counts;
}

Arrays Under(const std::string& prefix, Arrays arrays) {
  Arrays kept;
  for (auto& [name, array] : arrays) {
    if (name.starts_with(prefix)) kept[name.substr(prefix.size())] = std::move(array);
  }
  return kept;
}

std::string Quoted(std::string_view prefix) {
  return absl::StrCat("\"", absl::StripSuffix(prefix, "."), "\"");
}

}  // namespace

std::string Unwrap(const File& model, File& file) {
  RestoreTies(file);
  Arrays arrays;
  for (auto& [name, array] : file.arrays)
    arrays[absl::StrReplaceAll(name, {{"_orig_mod.", ""}})] = std::move(array);
  file.arrays = std::move(arrays);

  const std::map<std::string, int> counts = CountByPrefix(model.arrays, file.arrays);
  if (counts.empty()) {
    return file.arrays.empty()
               ? ""
               : absl::StrCat("none of its tensors has a name of this model's; the first is ",
                              Quoted(file.arrays.begin()->first));
  }
  // The model itself is preferred to a moving average of it.
  const auto [best, most] = *std::ranges::min_element(counts, {}, [](const auto& entry) {
    const auto& [prefix, count] = entry;
    return std::tuple(-count, absl::StrContains(absl::AsciiStrToLower(prefix), "ema"),
                      prefix.size());
  });
  if (best.empty()) return "";
  file.arrays = Under(best, std::move(file.arrays));
  std::string note = absl::StrCat("the weights under ", Quoted(best), " are taken");
  for (const auto& [prefix, count] : counts) {
    if (count == most && prefix != best)
      absl::StrAppend(&note, ", and not those under ", Quoted(prefix));
  }
  return note;
}

}  // namespace uelu::weights
