#include "sdk/huggingface/export.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "sdk/base/status.hpp"
#include "sdk/formula/emit/pytorch_source.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/scale/agreement.hpp"
#include "sdk/huggingface/activations.hpp"
#include "sdk/huggingface/modeling_template.py.hpp"
#include "sdk/huggingface/weight_names.hpp"

namespace uelu::huggingface {
namespace {

using Formulas = std::map<std::string, formula::Learned>;

// A family's names, in transformers and in modeling_template.py.
struct ModuleNames {
  std::string model_class, config_class, hidden_field;
  std::string blocks, our_blocks, attention, attention_output, activation;
  std::string first_norm, second_norm, last_norm;

  std::string Block(std::int64_t index) const { return absl::StrCat(blocks, ".", index, "."); }
};

ModuleNames ModuleNamesOf(Family family) {
  if (family == Family::kGpt2) {
    return {.model_class = "GPT2LMHeadModel",
            .config_class = "GPT2Config",
            .hidden_field = "n_inner",
            .blocks = "transformer.h",
            .our_blocks = "blocks",
            .attention = "attn",
            .attention_output = "attn.c_proj",
            .activation = "mlp.act",
            .first_norm = "ln_1",
            .second_norm = "ln_2",
            .last_norm = "transformer.ln_f"};
  }
  return {.model_class = "LlamaForCausalLM",
          .config_class = "LlamaConfig",
          .hidden_field = "intermediate_size",
          .blocks = "model.layers",
          .our_blocks = "model.layers",
          .attention = "self_attn",
          .attention_output = "self_attn.o_proj",
          .activation = "mlp.act_fn",
          .first_norm = "input_layernorm",
          .second_norm = "post_attention_layernorm",
          .last_norm = "model.norm"};
}

// The paths of a role's modules, in depth order.
std::vector<std::string> SitesOf(const std::string& role, const Config& config) {
  if (role == UELU_ROLE_LOGITS) return {"lm_head.formula"};
  const ModuleNames names = ModuleNamesOf(config.family);
  std::vector<std::string> within = {names.activation};
  if (role == UELU_ROLE_ATTENTION_GATE) within = {names.attention_output + ".formula"};
  if (role == UELU_ROLE_NORM)
    within = {names.first_norm + ".formula", names.second_norm + ".formula"};
  std::vector<std::string> sites;
  for (std::int64_t i = 0; i < config.depth; ++i) {
    for (const std::string& name : within) sites.push_back(names.Block(i) + name);
  }
  if (role == UELU_ROLE_NORM) sites.push_back(names.last_norm + ".formula");
  return sites;
}

// With the keys that pytorch_source.hpp describes.
void AddParameters(const formula::Learned& learned, const std::vector<std::string>& sites,
                   weights::File& file) {
  for (std::size_t site = 0; site < sites.size(); ++site) {
    for (std::size_t i = 0; i < learned.formula.parameters.size(); ++i) {
      Parameter parameter = learned.formula.parameters[i];
      const bool trains = parameter.kind == UELU_PARAMETER_TRAINABLE;
      if (trains && parameter.scope == UELU_SCOPE_MODEL && site > 0) continue;
      std::vector<float> values = learned.sites.at(site % learned.sites.size()).at(i);
      for (float& value : values) {
        if (!trains || !parameter.lower_bound) continue;
        // Rounding may have left a value at its bound, for which no weight is finite.
        parameter.value = std::max<double>(
            value, std::nextafter(*parameter.lower_bound, std::numeric_limits<double>::max()));
        value = static_cast<float>(formula::InitialWeight(parameter));
      }
      file.arrays[absl::StrCat(sites[site], trains ? ".weight_" : ".value_", parameter.name)] = {
          weights::Type::kF32,
          {std::ssize(values)},
          {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float)}};
    }
  }
}

// The layers that give a gated formula its u, where the family has none.
std::vector<WeightName> ExtraWeights(const Config& config) {
  const ModuleNames names = ModuleNamesOf(config.family);
  std::vector<WeightName> extra;
  for (std::int64_t i = 0; i < config.depth; ++i) {
    const std::string ours = absl::StrCat(names.our_blocks, ".", i, ".");
    for (const std::string kind : {"weight", "bias"}) {
      extra.push_back({absl::StrCat(names.Block(i), "mlp.c_u.", kind),
                       absl::StrCat(ours, "ffn.net.u.", kind),
                       {},
                       kind == "weight"});
      extra.push_back({absl::StrCat(names.Block(i), names.attention_output, ".gate_proj.", kind),
                       absl::StrCat(ours, names.attention, ".gate_proj.", kind),
                       {}});
    }
  }
  return extra;
}

absl::StatusOr<weights::File> WithTheirNames(const Config& config, bool gated, weights::File ours) {
  weights::File theirs{.arrays = {}, .metadata = {{"format", "pt"}}};
  const auto take = [&](const WeightName& name) {
    auto node = ours.arrays.extract(name.ours);
    if (node)
      theirs.arrays[name.theirs] =
          name.transposed ? Transposed(node.mapped()) : std::move(node.mapped());
    return !node.empty();
  };
  for (const WeightName& name : WeightsOf(config)) {
    if (!take(name) && (gated || name.ours.find("gate_proj") == std::string::npos))
      return Invalid("it lacks the weight \"", name.ours, "\"");
  }
  std::ranges::for_each(ExtraWeights(config), take);
  return theirs;
}

// transformers' name for the MLP's formula. Empty if its own class cannot compute the model.
std::string UsualActivation(const Config& config, const Formulas& formulas) {
  const Formula& mlp = formulas.at(UELU_ROLE_MLP).formula;
  const bool gated = config.family == Family::kLlama;
  if (formulas.size() > 1 || config.qk_norm || formula::IsGated(mlp) != gated) return "";
  return formula::IsSameFunction(mlp, FormulaOfActivation(config.activation, gated))
             ? config.activation
             : NameOfActivation(mlp);
}

void AddCode(const Config& config, const Formulas& formulas, Exported& exported) {
  std::string imports;
  std::string makers;
  std::string gated_roles;
  for (const auto& [role, learned] : formulas) {
    exported.texts[absl::StrCat("uelu_", role, ".py")] = formula::PyTorchSource(learned, role);
    absl::StrAppend(&imports, "from .uelu_", role, " import make_activations as make_", role, "\n");
    absl::StrAppend(&makers, "    \"", role, "\": make_", role, ",\n");
    if (formula::IsGated(learned.formula)) absl::StrAppend(&gated_roles, "    \"", role, "\",\n");
    AddParameters(learned, SitesOf(role, config), exported.weights);
  }
  exported.texts["modeling_uelu.py"] =
      absl::StrReplaceAll(kModelingTemplate, {{"# @IMPORTS\n", imports},
                                              {"    # @MAKERS\n", makers},
                                              {"    # @GATED_ROLES\n", gated_roles}});
}

}  // namespace

absl::StatusOr<Exported> Export(Config config, const Formulas& formulas, weights::File checkpoint) {
  const ModuleNames names = ModuleNamesOf(config.family);
  const bool gated = formula::IsGated(formulas.at(UELU_ROLE_MLP).formula);
  Exported exported;
  UELU_ASSIGN_OR_RETURN(exported.weights, WithTheirNames(config, gated, std::move(checkpoint)));

  Json& json = config.json;
  // A gated formula may have had a narrower MLP.
  const auto& arrays = exported.weights.arrays;
  json[names.hidden_field] = config.family == Family::kGpt2
                                 ? arrays.at(names.Block(0) + "mlp.c_fc.weight").shape.at(1)
                                 : arrays.at(names.Block(0) + "mlp.up_proj.weight").shape.at(0);
  json.erase("torch_dtype");
  json["dtype"] = "float32";
  json["architectures"] = Json::array({names.model_class});
  const std::string activation = UsualActivation(config, formulas);
  json[ActivationField(config.family)] = activation.empty() ? "uelu" : activation;
  exported.has_code = activation.empty();
  if (exported.has_code) {
    json["model_type"] = "uelu_" + json["model_type"].get<std::string>();
    json["architectures"][0] = "Uelu" + names.model_class;
    json["auto_map"] = {{"AutoConfig", "modeling_uelu.Uelu" + names.config_class},
                        {"AutoModelForCausalLM", "modeling_uelu.Uelu" + names.model_class}};
    AddCode(config, formulas, exported);
  }
  exported.texts["config.json"] = json.dump(2) + "\n";
  return exported;
}

}  // namespace uelu::huggingface
