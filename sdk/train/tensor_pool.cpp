#include "sdk/train/tensor_pool.hpp"

#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/alloc_cpu.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include "sdk/train/kernels/pages.hpp"

namespace uelu::train {
namespace {

class Pool;

// Stands before each tensor's data: LibTorch sometimes frees memory by its address alone.
struct alignas(64) Header {
  Pool* pool;  // null if the memory is the system's
  std::size_t size;
};

class Pool {
 public:
  Header* Take(std::size_t bytes) {
    // Eight sizes to each doubling, so that a short last batch finds blocks to reuse.
    const std::size_t unit = std::max(sizeof(Header), std::bit_floor(bytes) / 8);
    const std::size_t size = (bytes + unit - 1) / unit * unit;

    const std::scoped_lock lock(mutex_);
    std::vector<Header*>& spare = spare_[size];
    if (spare.empty()) return new (Carve(sizeof(Header) + size)) Header{this, size};
    Header* block = spare.back();
    spare.pop_back();
    return block;
  }

  void GiveBack(Header* block) {
    const std::scoped_lock lock(mutex_);
    spare_[block->size].push_back(block);
  }

 private:
  static constexpr std::size_t kSlab = 32 << 20;

  void* Carve(std::size_t size) {
    if (size > kSlab / 4) return kernels::AllocatePages(size);
    if (size > slab_left_) {
      slab_ = static_cast<std::byte*>(kernels::AllocatePages(kSlab));
      slab_left_ = kSlab;
    }
    slab_left_ -= size;
    return slab_ + slab_left_;
  }

  std::mutex mutex_;
  std::map<std::size_t, std::vector<Header*>> spare_;
  std::byte* slab_ = nullptr;
  std::size_t slab_left_ = 0;
};

thread_local Pool* pool_in_use = nullptr;

class PoolingAllocator final : public c10::Allocator {
 public:
  PoolingAllocator() { c10::SetCPUAllocator(this); }

  c10::DataPtr allocate(std::size_t bytes) override {
    Header* block = pool_in_use != nullptr ? pool_in_use->Take(bytes)
                                           : new (c10::alloc_cpu(sizeof(Header) + bytes))
                                                 Header{nullptr, bytes};
    return {block + 1, block + 1, Release, c10::DeviceType::CPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return Release; }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  Pool& Numbered(std::int64_t number) {
    const std::scoped_lock lock(mutex_);
    return pools_[number];
  }

 private:
  static void Release(void* data) {
    if (data == nullptr) return;
    Header* block = static_cast<Header*>(data) - 1;
    if (block->pool == nullptr) return c10::free_cpu(block);
    block->pool->GiveBack(block);
  }

  std::mutex mutex_;
  std::map<std::int64_t, Pool> pools_;
};

// In place before the first tensor, and never destroyed, since LibTorch may use it to the very end.
PoolingAllocator& allocator = *new PoolingAllocator;

}  // namespace

UseTensorPool::UseTensorPool(std::int64_t number) { pool_in_use = &allocator.Numbered(number); }

UseTensorPool::~UseTensorPool() { pool_in_use = nullptr; }

}  // namespace uelu::train
