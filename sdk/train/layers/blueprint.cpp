#include "sdk/train/layers/blueprint.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <ranges>
#include <uelu/host.hpp>
#include <utility>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/train/layers/random.hpp"

namespace uelu::train {
namespace {

constexpr std::int64_t kPadding = 16;  // floats in a cache line

WeightSpec SpecAt(const Site& site, const FormulaSlot& slot, const Parameter& parameter) {
  const bool named = !parameter.weight_name.empty();
  const std::string name = named ? parameter.weight_name : parameter.name;
  WeightSpec spec{site.name + "." + name,
                  {},
                  Init::Constant(formula::InitialWeight(parameter)),
                  parameter.weight_decay};
  if (parameter.spread != 0) {
    spec.init =
        parameter.uniform ? Init::Uniform(parameter.spread) : Init::Normal(parameter.spread);
    spec.init.mean = parameter.value;
  }
  if (parameter.scope == UELU_SCOPE_MODEL)
    spec.name = (named ? "" : "activation.") + slot.Qualified(name);
  if (parameter.scope == UELU_SCOPE_CHANNEL) spec.shape = {site.channels};
  return spec;
}

double Draw(Init init, Random random) {
  switch (init.distribution) {
    case Init::Distribution::kUniform:
      return init.mean + init.scale * (2 * random.Uniform() - 1);
    case Init::Distribution::kNormal:
      return init.mean + init.scale * random.Normal();
    default:
      return init.scale;
  }
}

}  // namespace

void WeightSpec::Initialise(std::int64_t seed, float* values) const {
  const Random random = Random(seed)["weights"][name];
  for (std::int64_t i = 0; i < count; ++i) values[i] = static_cast<float>(Draw(init, random[i]));
}

Blueprint::Blueprint(Formula mlp, std::vector<RoleFormula> others) {
  others.insert(others.begin(), {UELU_ROLE_MLP, std::move(mlp)});
  for (auto& [role, formula] : others) {
    FormulaSlot& slot = slots_.emplace_back(FormulaSlot{std::move(role), std::move(formula)});
    for (const Parameter& parameter : slot.formula.parameters)
      slot.value_from_weight.push_back(formula::ValueFromWeight(parameter));
  }
}

std::vector<formula::Kernel> Blueprint::CompileKernels() const {
  const auto formulas = std::views::transform(slots_, &FormulaSlot::formula);
  return {formulas.begin(), formulas.end()};
}

const FormulaSlot* Blueprint::FindSlot(std::string_view role) const {
  const auto found = std::ranges::find(slots_, role, &FormulaSlot::role);
  return found == slots_.end() ? nullptr : &*found;
}

bool Blueprint::IsGated(std::string_view role) const {
  return FindSlot(role) != nullptr && formula::IsGated(FindSlot(role)->formula);
}

Weight Blueprint::Declare(WeightSpec spec) {
  const Weight weight{weights_.size()};
  Claim(spec.name);
  for (const std::string& part : spec.parts) Claim(part);
  spec.offset = flat_size_;
  spec.count =
      std::accumulate(spec.shape.begin(), spec.shape.end(), std::int64_t{1}, std::multiplies());
  spec.padded_count = (spec.count + kPadding - 1) / kPadding * kPadding;
  flat_size_ += spec.padded_count;
  weights_.push_back(std::move(spec));
  return weight;
}

void Blueprint::Claim(const std::string& name) {
  if (names_.insert(name).second) return;
  throw BadInput("two weights are named \"" + name +
                 "\"; give the activation's parameter another name, or another WeightName");
}

void Blueprint::Tie(Weight weight, const std::string& name) {
  weights_[static_cast<std::size_t>(weight)].multiplies = true;
  Claim(name);
  ties_.emplace(name, weight);
}

std::size_t Blueprint::AddSite(std::string_view role, const std::string& name,
                               std::int64_t channels) {
  const FormulaSlot* slot = FindSlot(role);
  if (slot == nullptr) throw BadInput(name + " needs a formula for the role " + std::string(role));
  Site site{
      .name = name, .slot = static_cast<std::size_t>(slot - slots_.data()), .channels = channels};
  site.number = std::ranges::count(sites_, site.slot, &Site::slot);
  const auto first_of_slot = std::ranges::find(sites_, site.slot, &Site::slot);
  for (std::size_t i = 0; i < slot->formula.parameters.size(); ++i) {
    const Parameter& parameter = slot->formula.parameters[i];
    if (parameter.kind == UELU_PARAMETER_SCHEDULED) Claim(name + "." + parameter.name);
    if (parameter.kind != UELU_PARAMETER_TRAINABLE) continue;
    const bool shared = parameter.scope == UELU_SCOPE_MODEL && first_of_slot != sites_.end();
    WeightSpec spec = SpecAt(site, *slot, parameter);
    spec.decays = spec.decays && activation_decays;
    site.weights[i] = shared ? first_of_slot->weights.at(i) : Declare(std::move(spec));
  }
  sites_.push_back(std::move(site));
  return sites_.size() - 1;
}

std::int64_t Blueprint::CountValues() const {
  std::int64_t count = 0;
  for (const WeightSpec& spec : weights_) count += spec.count;
  return count;
}

}  // namespace uelu::train
