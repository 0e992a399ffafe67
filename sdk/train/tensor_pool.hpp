// Keeps freed tensors' memory, so that the next tensor of that size gets it while it is in cache.
#ifndef UELU_SDK_TRAIN_TENSOR_POOL_HPP_
#define UELU_SDK_TRAIN_TENSOR_POOL_HPP_

#include <cstdint>

namespace uelu::train {

// While one lives, the CPU tensors that its thread makes come from the pool of that number. Pools
// last as long as the process, and grow only until every size that a step needs has been seen.
class UseTensorPool {
 public:
  explicit UseTensorPool(std::int64_t number);
  ~UseTensorPool();
  UseTensorPool(const UseTensorPool&) = delete;
  UseTensorPool& operator=(const UseTensorPool&) = delete;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_TENSOR_POOL_HPP_
