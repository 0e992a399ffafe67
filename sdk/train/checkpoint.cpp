#include "sdk/train/checkpoint.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "sdk/base/status.hpp"

namespace uelu::train {
namespace {

constexpr const char* kFirstMoments = "adamw/m/";
constexpr const char* kSecondMoments = "adamw/v/";
constexpr const char* kSteps = "steps";

weights::Array ToArray(const Tensor& tensor) {
  const Tensor flat = tensor.cpu().contiguous();
  return {weights::Type::kF32,
          flat.sizes().vec(),
          {static_cast<const char*>(flat.const_data_ptr()), flat.nbytes()}};
}

void ExportFlat(const Blueprint& blueprint, const Tensor& flat, const std::string& prefix,
                weights::File& file) {
  for (const WeightSpec& spec : blueprint.weights()) {
    file.arrays[prefix + spec.name] = ToArray(Learner::View(flat, spec));
  }
}

absl::StatusOr<Tensor> Find(const weights::File& file, const std::string& name,
                            const std::vector<std::int64_t>& shape) {
  const auto found = file.arrays.find(name);
  if (found == file.arrays.end()) {
    return absl::InvalidArgumentError(absl::StrCat("it lacks the weight \"", name, "\""));
  }
  if (found->second.shape != shape) {
    return absl::InvalidArgumentError(
        absl::StrCat("\"", name, "\" has the shape [", absl::StrJoin(found->second.shape, ", "),
                     "], but the model needs [", absl::StrJoin(shape, ", "), "]"));
  }
  return ToTensor(found->second);
}

absl::Status ImportFlat(const Blueprint& blueprint, const weights::File& file,
                        const std::string& prefix, const Tensor& flat) {
  for (const WeightSpec& spec : blueprint.weights()) {
    UELU_ASSIGN_OR_RETURN(const Tensor values, Find(file, prefix + spec.name, spec.shape));
    Learner::View(flat, spec).copy_(values);
  }
  return absl::OkStatus();
}

// Each scheduled parameter's index, by its name at each site.
std::map<std::string, std::size_t> ScheduledNames(const Blueprint& blueprint) {
  std::map<std::string, std::size_t> names;
  const std::vector<Parameter>& parameters = blueprint.formula().parameters;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].kind != UELU_PARAMETER_SCHEDULED) continue;
    for (const Site& site : blueprint.sites()) names[site.name + "." + parameters[i].name] = i;
  }
  return names;
}

absl::Status RefuseOtherWeights(const Blueprint& blueprint, const weights::File& file) {
  std::set<std::string> known;
  for (const WeightSpec& spec : blueprint.weights()) known.insert(spec.name);
  for (const auto& [name, index] : ScheduledNames(blueprint)) known.insert(name);
  for (const auto& [name, array] : file.arrays) {
    if (const auto tie = blueprint.ties().find(name); tie != blueprint.ties().end()) {
      const std::string& twin = blueprint[tie->second].name;
      if (array.bytes == file.arrays.at(twin).bytes) continue;
      return absl::InvalidArgumentError(
          absl::StrCat("\"", name, "\" differs from \"", twin, "\", to which the model ties it"));
    }
    // The Python study saves its causal masks.
    if (!known.contains(name) && !name.ends_with(".mask") && name.find('/') == std::string::npos) {
      return absl::InvalidArgumentError(
          absl::StrCat("it has the weight \"", name, "\", which this model and activation do not"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Tensor ToTensor(const weights::Array& array) {
  constexpr std::array kTypes = {at::kDouble, at::kFloat, at::kHalf, at::kBFloat16,
                                 at::kLong,   at::kInt,   at::kByte, at::kBool};
  Tensor tensor = at::empty(array.shape, kTypes.at(static_cast<std::size_t>(array.type)));
  std::ranges::copy(array.bytes, static_cast<char*>(tensor.data_ptr()));
  return tensor;
}

weights::File ExportModel(const Learner& learner) {
  const Blueprint& blueprint = learner.blueprint();
  weights::File file;
  ExportFlat(blueprint, learner.state().weights, "", file);
  for (const auto& [name, weight] : blueprint.ties())
    file.arrays[name] = file.arrays[blueprint[weight].name];
  for (const auto& [name, index] : ScheduledNames(blueprint)) {
    file.arrays[name] = ToArray(learner.ParametersAt(blueprint.sites().front())[index]);
  }
  return file;
}

absl::Status ImportModel(const weights::File& file, Learner& learner) {
  const Blueprint& blueprint = learner.blueprint();
  UELU_RETURN_IF_ERROR(ImportFlat(blueprint, file, "", learner.EditState().weights));
  for (const auto& [name, index] : ScheduledNames(blueprint)) {
    UELU_ASSIGN_OR_RETURN(const Tensor value, Find(file, name, {}));
    learner.SetParameter(index, value.item<double>());
  }
  return RefuseOtherWeights(blueprint, file);
}

weights::File ExportTraining(const Learner& learner) {
  weights::File file = ExportModel(learner);
  ExportFlat(learner.blueprint(), learner.state().first_moments, kFirstMoments, file);
  ExportFlat(learner.blueprint(), learner.state().second_moments, kSecondMoments, file);
  file.metadata[kSteps] = absl::StrCat(learner.state().steps);
  return file;
}

absl::Status ImportTraining(const weights::File& file, Learner& learner) {
  TrainingState& state = learner.EditState();
  if (!file.metadata.contains(kSteps) ||
      !absl::SimpleAtoi(file.metadata.at(kSteps), &state.steps)) {
    return absl::InvalidArgumentError("it does not say how many steps it has had");
  }
  UELU_RETURN_IF_ERROR(ImportFlat(learner.blueprint(), file, kFirstMoments, state.first_moments));
  UELU_RETURN_IF_ERROR(ImportFlat(learner.blueprint(), file, kSecondMoments, state.second_moments));
  return ImportModel(file, learner);
}

}  // namespace uelu::train
