#include "sdk/train/backends/cpu/kernels/pages.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace uelu::kernels {

void* AllocatePages(std::size_t bytes) {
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

}  // namespace uelu::kernels
