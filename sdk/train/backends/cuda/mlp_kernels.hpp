// A narrow MLP, such as the Mixer's across patches, as one kernel forward and one backward. Its
// products are so short that moving their operands would cost as much as multiplying them.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_MLP_KERNELS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_MLP_KERNELS_HPP_

#include <compare>
#include <cstdint>
#include <string>

namespace uelu::cuda {

// A block takes this many rows at once through the whole MLP, in its shared memory.
inline constexpr std::int64_t kMlpRows = 32;

struct MlpShape {
  std::int64_t width;
  std::int64_t hidden;
  bool gated;

  // Whether the kernels can take it.
  bool IsNarrow() const;
  auto operator<=>(const MlpShape&) const = default;
};

// They follow a formula's functions. Their comments say what each takes.
std::string MlpKernels(const MlpShape& shape);

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_MLP_KERNELS_HPP_
