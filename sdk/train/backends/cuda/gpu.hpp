// What the CUDA back end needs of a GPU, besides LibTorch's operations on it.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_GPU_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_GPU_HPP_

#include <ATen/core/Tensor.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <string>
#include <vector>

#include "sdk/train/backends/cuda/arguments.hpp"

namespace uelu::cuda {

using at::Tensor;

// Throws unless the tensor is on the device, holds T, and is contiguous or some columns of a
// matrix. It does not own the memory, so make it from a temporary only within the call of a kernel.
template <typename T>
Array<T>::Array(const Tensor& tensor) {
  if (!tensor.defined()) return;
  TORCH_CHECK(!tensor.is_cpu(), "a kernel's argument is on the CPU");
  TORCH_CHECK(tensor.is_contiguous() || (tensor.dim() == 2 && tensor.stride(1) == 1),
              "a kernel's argument has the strides ", tensor.strides());
  if constexpr (std::is_same_v<const T, const Stored>) {
    TORCH_CHECK(tensor.scalar_type() == at::kFloat || tensor.scalar_type() == at::kBFloat16,
                "a kernel's argument has the type ", tensor.scalar_type());
    values = static_cast<T*>(tensor.data_ptr());
  } else {
    values = tensor.data_ptr<std::remove_const_t<T>>();
  }
  if (tensor.dim() > 1) stride = tensor.is_contiguous() ? tensor.size(-1) : tensor.stride(0);
  bytes = static_cast<Int64>(tensor.nbytes());
}

// How a kernel's work on `x` is shared among blocks. It is the same on every GPU, because it
// decides the order of the sums.
struct Grid {
  static constexpr Int64 kMostBlocks = 2048;

  static Grid Of(Shape shape, Int64 rows_per_block, Int64 most_blocks = kMostBlocks) {
    return {shape,
            std::clamp<Int64>((shape.rows + rows_per_block - 1) / rows_per_block, 1, most_blocks)};
  }
  static Grid ByRows(const Tensor& x, Int64 rows_per_block = kWarps,
                     Int64 most_blocks = kMostBlocks) {
    return Of({x.numel() / x.size(-1), x.size(-1)}, rows_per_block, most_blocks);
  }
  static Grid ForSums(const Tensor& x, Int64 rows_per_block = kWarps) {
    return ByRows(x, rows_per_block, kMostSummingBlocks);
  }
  // A thread for each `pack` elements, whatever their rows.
  static Grid ByElements(const Tensor& x, Int64 pack) {
    return {ByRows(x).shape, Of({x.numel() / pack, pack}, kThreads).blocks};
  }

  Shape shape;
  Int64 blocks;
};

// A copy of any one of the structs in arguments.hpp.
struct Arguments {
  template <typename Struct>
  Arguments(const Struct& given) : words(sizeof given / 8) {  // NOLINT(google-explicit-constructor)
    static_assert(std::is_trivially_copyable_v<Struct> && alignof(Struct) == 8);
    static_assert(sizeof(Shape) + sizeof given <= 4096, "CUDA's limit on a kernel's arguments");
    std::memcpy(words.data(), &given, sizeof given);
  }

  std::vector<std::uint64_t> words;
};

// A compiled source. A call queues the named kernel behind LibTorch's work.
using Program = std::function<void(const char* kernel, Grid grid, Arguments arguments)>;

// An interface, so that tests can use a mock device. Its methods throw on failure.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual c10::Device device() const = 0;

  // Call it before the functions below, on the thread that trains.
  virtual void Open() = 0;

  virtual std::string Name() const = 0;
  virtual std::int64_t FreeBytes() const = 0;
  virtual Program Compile(const std::string& source) const = 0;

  // Records what `work` queues as a CUDA graph, without running it. Calling the result queues all
  // of that again in one launch, with the addresses and arguments that were recorded.
  virtual std::function<void()> Capture(const std::function<void()>& work) const = 0;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_GPU_HPP_
