// Keeps freed tensors' memory, so that the next tensor of that size gets it while it is in cache.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_TENSOR_POOL_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_TENSOR_POOL_HPP_

#include <cstdint>

namespace uelu::train {

// Puts an allocator in front of LibTorch's for the rest of the process. It passes on every request
// but those made under UseTensorPool. Later calls do nothing.
void InstallTensorPools();

// Frees the memory of each pool that no tensor is using.
void ReleaseTensorPools();

// Needs InstallTensorPools. While one lives, the CPU tensors that its thread makes come from the
// pool of that number. A pool grows only until every size that a step needs has been seen.
class UseTensorPool {
 public:
  explicit UseTensorPool(std::int64_t number);
  ~UseTensorPool();
  UseTensorPool(const UseTensorPool&) = delete;
  UseTensorPool& operator=(const UseTensorPool&) = delete;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_TENSOR_POOL_HPP_
