// Working memory for kernels.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_BUFFER_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_BUFFER_HPP_

#include <sys/mman.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <new>

namespace uelu::kernels {

// Memory that is aligned to a cache line, and on huge pages if it is large and the system has them.
// Those save TLB misses, and their contiguity lets a block that is sized for the L2 cache fit in
// it. Throws std::bad_alloc. Give it back with std::free.
inline void* AllocatePages(std::size_t bytes) {
  constexpr std::size_t kHugePage = 2 << 20;
  constexpr std::size_t kCacheLine = 64;
  // A request of a quarter of a huge page or more is rounded up to whole ones.
  const std::size_t unit = bytes >= kHugePage / 4 ? kHugePage : kCacheLine;
  const std::size_t size = (bytes + unit - 1) / unit * unit;
  void* memory = std::aligned_alloc(unit, size);
  if (memory == nullptr) throw std::bad_alloc();
  if (unit == kHugePage) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

// Aligned memory that is kept from one use to the next.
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
