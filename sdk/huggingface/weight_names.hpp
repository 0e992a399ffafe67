// The weights of transformers' GPT-2 and Llama, and what our models call them.
#ifndef UELU_SDK_HUGGINGFACE_WEIGHT_NAMES_HPP_
#define UELU_SDK_HUGGINGFACE_WEIGHT_NAMES_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "sdk/huggingface/config.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::huggingface {

struct WeightName {
  std::string theirs;
  std::string ours;
  std::vector<std::int64_t> shape;  // of theirs
  bool transposed = false;          // GPT-2 stores a layer's matrix as inputs by outputs
};

// All the weights of that model, with the token embedding first. A tied head has none of its own.
std::vector<WeightName> WeightsOf(const Config& config);

// The transposed matrix. If it has no bytes, as when only a header was read, just its shape
// changes.
weights::Array Transposed(const weights::Array& matrix);

// Gives the weights our names and layouts. InvalidArgument, with their name for the weight, if one
// is missing, has another shape, or is not the model's. To check no more than that, give it arrays
// without bytes.
absl::StatusOr<weights::File> FromHuggingFace(const Config& config, weights::File theirs);

}  // namespace uelu::huggingface

#endif  // UELU_SDK_HUGGINGFACE_WEIGHT_NAMES_HPP_
