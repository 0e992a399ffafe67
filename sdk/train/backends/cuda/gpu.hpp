// What the CUDA back end needs of a GPU, besides LibTorch's operations on it.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_GPU_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_GPU_HPP_

#include <ATen/core/Tensor.h>

#include <functional>
#include <string>
#include <vector>

#include "sdk/formula/emit/cuda_source.hpp"

namespace uelu::cuda {

using at::Tensor;

// One call of a kernel. Its comment in the source says what each place holds.
struct Launch {
  const char* kernel;
  // The first gives the rows and columns. An undefined one is a null pointer.
  std::vector<Tensor> arrays;
  std::vector<std::int64_t> integers{};
  std::vector<float> numbers{};
  // Unless it is 0, the kernel adds to rows of the partial sums, which are this long.
  std::int64_t sums_of_a_block = 0;
  bool by_element = false;                          // it takes the first array as flat
  std::int64_t rows_at_once = formula::kCudaWarps;  // in a block

  // These do not depend on the GPU, since they order the sums.
  std::int64_t Blocks() const;
  // Throws if an array is on another device.
  formula::CudaArguments Arguments(c10::Device device) const;
};

// The rows of the partial sums.
inline constexpr std::int64_t kMostSummingBlocks = 256;

// Queues a kernel of one source behind LibTorch's work.
using Program = std::function<void(const Launch&)>;

// Failures are thrown.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual c10::Device device() const = 0;

  // Call it before the others below, on the thread that trains.
  virtual void Open() = 0;

  virtual std::string Name() const = 0;
  virtual std::int64_t FreeBytes() const = 0;
  virtual Program Compile(const std::string& source) const = 0;

  // Records what `work` queues, and does none of it. The result queues it all at once, with the
  // same addresses and the same numbers from the host.
  virtual std::function<void()> Capture(const std::function<void()>& work) const = 0;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_GPU_HPP_
