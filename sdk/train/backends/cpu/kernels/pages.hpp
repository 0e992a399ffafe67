// Memory on huge pages, where the system has them. They spare the TLB, and as they are contiguous,
// a block that should fit in the L2 cache does.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAGES_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAGES_HPP_

#include <cstddef>

namespace uelu::kernels {

// Aligned to a cache line at least. Throws std::bad_alloc. Give it back with std::free.
void* AllocatePages(std::size_t bytes);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_PAGES_HPP_
