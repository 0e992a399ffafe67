#include "sdk/train/backends/cuda/gpu.hpp"

#include <algorithm>

namespace uelu::cuda {

std::int64_t Launch::Blocks() const {
  constexpr std::int64_t kMostBlocks = 2048;
  const Tensor& first = arrays.front();
  const std::int64_t rows = first.numel() / (by_element ? formula::kCudaLanes : first.size(-1));
  return std::clamp<std::int64_t>((rows + rows_at_once - 1) / rows_at_once, 1,
                                  sums_of_a_block > 0 ? kMostSummingBlocks : kMostBlocks);
}

formula::CudaArguments Launch::Arguments(c10::Device device) const {
  const Tensor& first = arrays.front();
  formula::CudaArguments arguments{.rows = first.numel() / first.size(-1),
                                   .columns = first.size(-1),
                                   .sums_of_a_block = sums_of_a_block};
  for (std::size_t i = 0; i < arrays.size(); ++i) {
    if (!arrays[i].defined()) continue;
    TORCH_CHECK(arrays[i].device() == device, "array ", i, " of the kernel ", kernel, " is on ",
                arrays[i].device());
    arguments.array.at(i) = arrays[i].data_ptr();
  }
  for (std::size_t i = 0; i < integers.size(); ++i) arguments.integer.at(i) = integers[i];
  for (std::size_t i = 0; i < numbers.size(); ++i) arguments.number.at(i) = numbers[i];
  return arguments;
}

}  // namespace uelu::cuda
