#include "sdk/train/learners/checkpoint.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/scalar_tensor.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>
#include <set>
#include <string>

#include "sdk/base/status.hpp"

namespace uelu::train {
namespace {

// In the order of weights::Type.
constexpr std::array kTypes = {at::kDouble, at::kFloat, at::kHalf, at::kBFloat16,
                               at::kLong,   at::kInt,   at::kByte, at::kBool};

// A weight's values in a flat tensor, by the names that a checkpoint gives them.
std::map<std::string, Tensor> NamedViews(const Tensor& flat, const WeightSpec& spec) {
  if (spec.parts.empty()) return {{spec.name, View(flat, spec)}};
  std::map<std::string, Tensor> views;
  for (const Tensor& part : View(flat, spec).chunk(std::ssize(spec.parts)))
    views.emplace(spec.parts[views.size()], part);
  return views;
}

// Each scheduled parameter's slot and index, by its name at each site.
auto ScheduledNames(const Blueprint& blueprint) {
  std::map<std::string, std::pair<std::size_t, std::size_t>> names;
  for (const Site& site : blueprint.sites()) {
    const std::vector<Parameter>& parameters = blueprint.slots()[site.slot].formula.parameters;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (parameters[i].kind == UELU_PARAMETER_SCHEDULED)
        names[site.name + "." + parameters[i].name] = {site.slot, i};
    }
  }
  return names;
}

absl::Status RefuseOtherWeights(const Blueprint& blueprint, const weights::File& file) {
  std::set<std::string> known;
  for (const WeightSpec& spec : blueprint.weights()) {
    if (spec.parts.empty()) known.insert(spec.name);
    known.insert(spec.parts.begin(), spec.parts.end());
  }
  for (const auto& [name, place] : ScheduledNames(blueprint)) known.insert(name);
  for (const auto& [name, array] : file.arrays) {
    if (const auto tie = blueprint.ties().find(name); tie != blueprint.ties().end()) {
      const std::string& twin = blueprint[tie->second].name;
      if (array.bytes == file.arrays.at(twin).bytes) continue;
      return Invalid("\"", name, "\" differs from \"", twin, "\", to which the model ties it");
    }
    // The Python study saves its causal masks. Names with a slash are training state, such as an
    // optimiser's.
    if (!known.contains(name) && !name.ends_with(".mask") && name.find('/') == std::string::npos)
      return Invalid("it has the weight \"", name, "\", which this model and activation do not");
  }
  return absl::OkStatus();
}

}  // namespace

weights::Array ToArray(const Tensor& tensor) {
  const Tensor flat = tensor.cpu().contiguous();
  const auto type = std::ranges::find(kTypes, flat.scalar_type());
  if (type == kTypes.end()) return ToArray(flat.to(at::kDouble));
  return {static_cast<weights::Type>(type - kTypes.begin()),
          flat.sizes().vec(),
          {static_cast<const char*>(flat.const_data_ptr()), flat.nbytes()}};
}

absl::StatusOr<Tensor> FindTensor(const weights::File& file, const std::string& name,
                                  const std::vector<std::int64_t>& shape) {
  const auto found = file.arrays.find(name);
  if (found == file.arrays.end()) return Invalid("it lacks the weight \"", name, "\"");
  if (found->second.shape != shape) {
    return Invalid("\"", name, "\" has the shape [", absl::StrJoin(found->second.shape, ", "),
                   "], but the model needs [", absl::StrJoin(shape, ", "), "]");
  }
  return ToTensor(found->second);
}

Tensor ToTensor(const weights::Array& array) {
  Tensor tensor = at::empty(array.shape, kTypes.at(static_cast<std::size_t>(array.type)));
  std::ranges::copy(array.bytes, static_cast<char*>(tensor.data_ptr()));
  return tensor;
}

void ExportFlat(std::span<const WeightSpec> specs, const Tensor& flat, const std::string& prefix,
                weights::File& file) {
  for (const WeightSpec& spec : specs) {
    for (const auto& [name, view] : NamedViews(flat, spec))
      file.arrays[prefix + name] = ToArray(view);
  }
}

absl::Status ImportFlat(std::span<const WeightSpec> specs, const weights::File& file,
                        const std::string& prefix, const Tensor& flat) {
  for (const WeightSpec& spec : specs) {
    for (const auto& [name, view] : NamedViews(flat, spec)) {
      UELU_ASSIGN_OR_RETURN(const Tensor values,
                            FindTensor(file, prefix + name, view.sizes().vec()));
      view.copy_(values);
    }
  }
  return absl::OkStatus();
}

void ExportDerived(const Blueprint& blueprint, std::span<const std::vector<double>> parameters,
                   weights::File& file) {
  for (const auto& [name, weight] : blueprint.ties()) {
    file.arrays[name] = file.arrays[blueprint[weight].name];
  }
  for (const auto& [name, place] : ScheduledNames(blueprint)) {
    file.arrays[name] =
        ToArray(at::scalar_tensor(parameters[place.first][place.second], at::kFloat));
  }
}

absl::Status ImportDerived(const Blueprint& blueprint, const weights::File& file,
                           std::span<std::vector<double>> parameters) {
  for (const auto& [name, place] : ScheduledNames(blueprint)) {
    UELU_ASSIGN_OR_RETURN(const Tensor value, FindTensor(file, name, {}));
    parameters[place.first][place.second] = value.item<double>();
  }
  return RefuseOtherWeights(blueprint, file);
}

}  // namespace uelu::train
