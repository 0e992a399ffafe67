#include "sdk/train/swap/swap.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <utility>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/scale/agreement.hpp"
#include "sdk/formula/text/learned.hpp"
#include "sdk/formula/text/parse.hpp"
#include "sdk/train/learners/checkpoint.hpp"
#include "sdk/train/swap/fit.hpp"
#include "sdk/weights/safetensors.hpp"
#include "sdk/weights/unwrap.hpp"

namespace uelu::train {
namespace {

// Whether `now` is the same formula as `before`, so that the trained parameters can be kept.
bool IsUnchanged(const Formula* before, const Formula* now) {
  if (before == nullptr || now == nullptr) return before == now;
  return formula::IsSameFunction(*before, *now) ||
         (formula::Hash(*before) == formula::Hash(*now) &&
          std::ranges::equal(before->parameters, now->parameters, {}, &Parameter::scope,
                             &Parameter::scope));
}

bool CanBeFitted(const Formula* before, const Formula* now) {
  return before != nullptr && now != nullptr && !formula::TrainableParameters(*now).empty() &&
         formula::IsGated(*before) == formula::IsGated(*now);
}

// What a checkpoint calls the trainable and the scheduled parameters of those roles' formulas.
std::set<std::string> FormulaArrays(const Blueprint& blueprint,
                                    const std::function<bool(const std::string& role)>& is_wanted) {
  std::set<std::string> names;
  for (const Site& site : blueprint.sites()) {
    const FormulaSlot& slot = blueprint.slots()[site.slot];
    if (!is_wanted(slot.role)) continue;
    for (const auto& [index, weight] : site.weights) names.insert(blueprint[weight].name);
    for (const Parameter& parameter : slot.formula.parameters) {
      if (parameter.kind == UELU_PARAMETER_SCHEDULED)
        names.insert(site.name + "." + parameter.name);
    }
  }
  return names;
}

}  // namespace

TrainedModel TrainedModel::OfCheckpoint(const std::string& path) {
  TrainedModel trained{path, [path] {
                         absl::StatusOr<weights::File> file = weights::Read(path);
                         if (!file.ok()) throw BadInput(std::string(file.status().message()));
                         return *std::move(file);
                       }};
  const weights::File header = weights::ReadSafetensorsHeader(path).value_or(weights::File());
  for (const formula::Role& role : formula::kRoles) {
    const auto text = header.metadata.find(formula::Learned::MetadataKey(role.name));
    if (text == header.metadata.end()) continue;
    const absl::StatusOr<formula::Learned> learned = formula::Learned::Parse(text->second);
    OrThrow(At(path, learned.status()));
    trained.formulas.push_back({role.name, learned->formula});
  }
  return trained;
}

void TrainedModel::AddUsualFormulas(const std::vector<RoleFormula>& roles,
                                    const Blueprint& blueprint) {
  for (const auto& [role, other] : roles) {
    if (formulas.empty() || formula::FindFormula(formulas, role) != nullptr) continue;
    std::string text = "z";
    if (role == UELU_ROLE_NORM) {
      if (!blueprint.normalising) continue;
      text = absl::StrCat("d = z", blueprint.normalising->subtracts_mean ? " - mean(z)" : "",
                          "; d / sqrt(mean(d * d) + ", FormatNumber(blueprint.normalising->epsilon),
                          ")");
    }
    formula::SetFormula({role, OrThrow(formula::Parse({text}))}, formulas);
  }
}

Swap::Swap(TrainedModel trained, std::vector<RoleFormula> wanted, const LearnerMaker& make_learner,
           const Batches& batches, const Host& host)
    : trained_(std::move(trained)), formulas_(std::move(wanted)), host_(host) {
  if (trained_.formulas.empty()) return;
  Formula& mlp = formulas_.front().formula;
  if (formula::IsGated(trained_.formulas.front().formula)) {
    if (!formula::IsGated(mlp)) mlp = formula::TimesU(mlp);
  } else if (formula::IsGated(mlp)) {
    throw BadInput(trained_.name +
                   ": its MLPs are not gated, so it has no weights to give the u of " +
                   formula::ToText(mlp));
  }

  std::set<std::string> changed;
  std::set<std::string> fitted;
  for (const formula::Role& role : formula::kRoles) {
    const Formula* before = formula::FindFormula(trained_.formulas, role.name);
    const Formula* now = formula::FindFormula(formulas_, role.name);
    if (IsUnchanged(before, now)) continue;
    changed.insert(role.name);
    if (CanBeFitted(before, now)) fitted.insert(role.name);
    const auto text = [](const Formula* formula) {
      return formula == nullptr ? "nothing" : formula::ToText(*formula);
    };
    host.Notice(absl::StrCat(
        trained_.name, ": its ", role.name, " formula, ", text(before), ", is swapped for ",
        text(now), fitted.contains(role.name) ? ", whose parameters are fitted to it" : ""));
  }
  changes_a_formula_ = !changed.empty();
  if (!changes_a_formula_) return;

  const std::unique_ptr<Learner> original = make_learner(trained_.formulas);
  const weights::File file = trained_.read();
  OrThrow(At(trained_.name, original->ImportModel(file)));
  for (const auto& [name, array] : file.arrays) kept_.insert(name);
  for (const std::string& name : FormulaArrays(
           original->blueprint(), [&](const std::string& role) { return changed.contains(role); }))
    kept_.erase(name);
  samples_ = SampleSites(*original, fitted, batches);
}

bool Swap::IsNew(const WeightSpec& spec) const {
  // The file may lack a formula's weights, which are never matrices.
  if (trained_.formulas.empty()) return spec.shape.size() < 2;
  return changes_a_formula_ && !kept_.contains(spec.parts.empty() ? spec.name : spec.parts.front());
}

// The old formula is unknown, so nothing can be fitted to it. If the file has no weights for the
// new formula's parameters, they keep their initial values.
void Swap::LoadOfUnknownFormulas(Learner& learner) const {
  weights::File file = trained_.read();
  weights::File first = learner.ExportModel();
  if (const std::string note = weights::Unwrap(first, file); !note.empty())
    host_.Notice(absl::StrCat(trained_.name, ": ", note));
  const std::set<std::string> names =
      FormulaArrays(learner.blueprint(), [](const auto&) { return true; });
  const bool are_new = !names.empty() && std::ranges::none_of(names, [&](const std::string& name) {
    return file.arrays.contains(name);
  });
  if (are_new) {
    for (const std::string& name : names) file.arrays.insert(first.arrays.extract(name));
  }
  OrThrow(At(trained_.name, learner.ImportModel(file)));
  if (are_new) {
    host_.Notice(trained_.name +
                 " does not record its activation, so the new one's parameters are not fitted to "
                 "it, and have their first values");
  }
}

void Swap::FitNewArrays(const Learner& learner) {
  const Tensor flat = learner.state().weights.cpu();
  FitFormulas(learner, std::exchange(samples_, {}), flat, host_);
  learner.state().weights.copy_(flat);
  auto& arrays = new_arrays_.emplace(learner.ExportModel()).arrays;
  std::erase_if(kept_, [&](const std::string& name) { return !arrays.contains(name); });
  std::erase_if(arrays, [&](const auto& array) {
    return kept_.contains(array.first) || learner.blueprint().ties().contains(array.first);
  });
}

void Swap::Load(Learner& learner) {
  if (trained_.formulas.empty()) return LoadOfUnknownFormulas(learner);
  if (changes_a_formula_ && !new_arrays_) FitNewArrays(learner);
  weights::File file = trained_.read();
  if (new_arrays_) {
    std::erase_if(file.arrays, [this](const auto& array) { return !kept_.contains(array.first); });
    file.arrays.insert(new_arrays_->arrays.begin(), new_arrays_->arrays.end());
  }
  OrThrow(At(trained_.name, learner.ImportModel(file)));
}

}  // namespace uelu::train
