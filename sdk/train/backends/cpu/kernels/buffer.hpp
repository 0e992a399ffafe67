// Working memory for kernels.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_BUFFER_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_BUFFER_HPP_

#include <cstdint>
#include <cstdlib>
#include <memory>

#include "sdk/train/backends/cpu/kernels/pages.hpp"

namespace uelu::kernels {

// Aligned, and kept from one use to the next.
template <typename T>
class Buffer {
 public:
  // Room for `count` values. The contents survive unless it has to grow.
  T* Reserve(std::int64_t count) {
    if (count > capacity_) {
      data_.reset(static_cast<T*>(AllocatePages(count * sizeof(T))));
      capacity_ = count;
    }
    return data_.get();
  }

  T* data() const { return data_.get(); }

 private:
  std::unique_ptr<T, void (*)(void*)> data_{nullptr, std::free};
  std::int64_t capacity_ = 0;
};

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_BUFFER_HPP_
