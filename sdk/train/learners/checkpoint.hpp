// Converts between a blueprint's flat tensors and the named arrays of a checkpoint.
#ifndef UELU_SDK_TRAIN_LEARNERS_CHECKPOINT_HPP_
#define UELU_SDK_TRAIN_LEARNERS_CHECKPOINT_HPP_

#include <absl/status/status.h>

#include <span>
#include <string>

#include "sdk/train/layers/pass.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::train {

// These copy between a flat tensor and one array for each weight, whose name is `prefix` followed
// by the weight's. ImportFlat returns InvalidArgument, naming the weight, if one is missing or has
// another shape.
void ExportFlat(std::span<const WeightSpec> specs, const Tensor& flat, const std::string& prefix,
                weights::File& file);
absl::Status ImportFlat(std::span<const WeightSpec> specs, const weights::File& file,
                        const std::string& prefix, const Tensor& flat);

// These handle the other arrays of a model's file: the copies of tied weights, and each scheduled
// parameter's value at each site. The weights must be in the file already. ImportDerived also
// returns InvalidArgument for an array that the model does not have.
void ExportDerived(const Blueprint& blueprint, std::span<const std::vector<double>> parameters,
                   weights::File& file);
absl::Status ImportDerived(const Blueprint& blueprint, const weights::File& file,
                           std::span<std::vector<double>> parameters);

// A copy, in the array's own type.
Tensor ToTensor(const weights::Array& array);
weights::Array ToArray(const Tensor& tensor);

// InvalidArgument, naming the array, if it is missing or has another shape.
absl::StatusOr<Tensor> FindTensor(const weights::File& file, const std::string& name,
                                  const std::vector<std::int64_t>& shape);

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LEARNERS_CHECKPOINT_HPP_
