#include "host/store/learned_values.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <uelu/scalar.hpp>

#include "host/store/record.hpp"
#include "host/study/layout.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::host {
namespace {

// The arrays that hold a parameter, by site; one, if all sites have the same value.
absl::StatusOr<std::vector<std::string>> ArraysOf(const Parameter& parameter,
                                                  const weights::File& file) {
  const std::string name = parameter.weight_name.empty() ? parameter.name : parameter.weight_name;
  const bool scheduled = parameter.kind == UELU_PARAMETER_SCHEDULED;
  const bool by_site = scheduled || parameter.scope != UELU_SCOPE_MODEL;
  std::vector<std::string> found;
  std::set<std::string> patterns;
  for (const auto& [key, array] : file.arrays) {
    const bool shared = key == (parameter.weight_name.empty() ? "activation." + name : name);
    if (array.type != weights::Type::kF32 || array.bytes.empty() ||
        !(by_site ? !shared && key.ends_with("." + name) : shared))
      continue;
    std::string pattern = found.emplace_back(key);
    std::erase_if(pattern, absl::ascii_isdigit);
    patterns.insert(pattern);
    if (scheduled) break;
  }
  if (found.empty())
    return absl::InvalidArgumentError("it has no value of " + parameter.name + " at that scope");
  if (patterns.size() > 1)
    return absl::InvalidArgumentError(
        "it is of release 1, and its names do not tell the order of the sites");
  std::ranges::sort(
      found, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return found;
}

std::vector<float> TrueValues(const Parameter& parameter, const weights::Array& array) {
  std::vector<float> values(array.bytes.size() / sizeof(float));
  std::memcpy(values.data(), array.bytes.data(), array.bytes.size());
  if (const auto map = formula::ValueFromWeight(parameter)) {
    for (float& value : values)
      value = static_cast<float>(formula::EvaluateNodes(map->nodes, value, {})[map->value]);
  }
  return values;
}

absl::StatusOr<formula::Learned> FromWeights(const Formula& formula, const weights::File& file) {
  std::vector<std::vector<std::string>> arrays(formula.parameters.size());
  std::size_t sites = 1;
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (formula.parameters[i].kind == UELU_PARAMETER_FIXED) continue;
    UELU_ASSIGN_OR_RETURN(arrays[i], ArraysOf(formula.parameters[i], file));
    sites = std::max(sites, arrays[i].size());
  }
  formula::Learned learned{formula, std::vector<formula::SiteValues>(sites)};
  for (std::size_t site = 0; site < sites; ++site) {
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      const Parameter& parameter = formula.parameters[i];
      learned.sites[site].push_back(
          arrays[i].empty()
              ? std::vector{static_cast<float>(parameter.value)}
              : TrueValues(parameter, file.arrays.at(arrays[i][site % arrays[i].size()])));
    }
  }
  return learned;
}

}  // namespace

absl::StatusOr<formula::Learned> ReadLearned(const std::filesystem::path& checkpoint,
                                             std::optional<Formula> expected) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(checkpoint, error);
  if (error) return absl::InvalidArgumentError("cannot read it: " + error.message());
  std::ifstream stream(checkpoint, std::ios::binary);
  UELU_ASSIGN_OR_RETURN(const weights::File file, weights::ReadSafetensors(stream, size));

  const auto recorded = file.metadata.find(formula::Learned::kMetadataKey);
  std::optional<Formula> own;
  formula::Learned learned;
  if (recorded != file.metadata.end()) {
    UELU_ASSIGN_OR_RETURN(learned, formula::Learned::Parse(recorded->second));
    own = learned.formula;
  } else if (const auto record = ReadRunRecord(RecordFile(checkpoint.parent_path())); record.ok()) {
    own = record->arm.formula;
  }
  if (own && expected && formula::Hash(*own) != formula::Hash(*expected))
    return absl::InvalidArgumentError("it was trained with another activation, " +
                                      formula::ToText(*own));
  if (!own && !expected)
    return absl::InvalidArgumentError("it does not record its formula; give --activations");
  return recorded != file.metadata.end() ? learned : FromWeights(own ? *own : *expected, file);
}

}  // namespace uelu::host
