// The part of the migration that reads the weights of earlier releases.
#include <absl/strings/ascii.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <uelu/scalar.hpp>

#include "host/store/migrate.hpp"
#include "host/study/gains.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/parameters.hpp"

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
  if (found.empty()) return Invalid("it has no value of " + parameter.name + " at that scope");
  if (patterns.size() > 1)
    return Invalid("it is of release 1, and its names do not tell the order of the sites");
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

}  // namespace

absl::StatusOr<formula::Learned> InferLearned(const Formula& formula, const weights::File& file) {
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

absl::StatusOr<huggingface::Config> InferConfig(const std::filesystem::path& checkpoint,
                                                const weights::File& file) {
  const bool is_gpt = file.arrays.contains("token_embedding.weight");
  const auto family = is_gpt ? huggingface::Family::kGpt2 : huggingface::Family::kLlama;
  const auto tokens =
      file.arrays.find(is_gpt ? "token_embedding.weight" : "model.embed_tokens.weight");
  const absl::StatusOr<RunRecord> record = ReadRunRecord(RecordFile(checkpoint.parent_path()));
  if (tokens == file.arrays.end() || (record.ok() && record->experiment.plugin != PluginOf(family)))
    return Invalid(
        "it is not a checkpoint of `gpt` or `llama`, and transformers has no other of our models");
  if (!record.ok())
    return Invalid("it does not record its model's shape, and has no run.json beside it");
  return ConfigOfSettings(family,
                          WithOwnSettings(record->experiment, record->arm.settings).settings,
                          tokens->second.shape.at(0));
}

}  // namespace uelu::host
