#include "sdk/train/backends/cpu/tensor_pool.hpp"

#include <c10/core/CPUAllocator.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <vector>

#include "sdk/train/backends/cpu/kernels/buffer.hpp"

namespace uelu::train {
namespace {

class Pool;

// Stored just before each tensor's data.
struct alignas(64) Header {
  Pool* pool;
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
    if (spare.empty()) {
      return *blocks_.insert(new (Carve(sizeof(Header) + size)) Header{this, size}).first;
    }
    Header* block = spare.back();
    spare.pop_back();
    return block;
  }

  void GiveBack(Header* block) {
    const std::scoped_lock lock(mutex_);
    spare_[block->size].push_back(block);
  }

  bool Owns(Header* block) {
    const std::scoped_lock lock(mutex_);
    return blocks_.contains(block);
  }

  void ReleaseIfUnused() {
    const std::scoped_lock lock(mutex_);
    std::size_t spare = 0;
    for (const auto& [size, blocks] : spare_) spare += blocks.size();
    if (spare < blocks_.size()) return;
    spare_.clear();
    blocks_.clear();
    allocations_.clear();
    slab_left_ = 0;
  }

 private:
  static constexpr std::size_t kSlab = 32 << 20;

  void* Allocate(std::size_t size) {
    return allocations_.emplace_back().Reserve(static_cast<std::int64_t>(size));
  }

  void* Carve(std::size_t size) {
    if (size > kSlab / 4) return Allocate(size);
    if (size > slab_left_) {
      slab_ = static_cast<std::byte*>(Allocate(kSlab));
      slab_left_ = kSlab;
    }
    slab_left_ -= size;
    return slab_ + slab_left_;
  }

  std::mutex mutex_;
  std::map<std::size_t, std::vector<Header*>> spare_;
  std::set<Header*> blocks_;
  std::vector<kernels::Buffer<std::byte>> allocations_;
  std::byte* slab_ = nullptr;
  std::size_t slab_left_ = 0;
};

thread_local Pool* pool_in_use = nullptr;

class PoolingAllocator final : public c10::Allocator {
 public:
  // Never destroyed, since LibTorch may use it to the very end.
  static PoolingAllocator& Installed() {
    static PoolingAllocator& allocator = *new PoolingAllocator;
    return allocator;
  }

  c10::DataPtr allocate(std::size_t bytes) override {
    if (pool_in_use == nullptr) return original_->allocate(bytes);
    Header* block = pool_in_use->Take(bytes);
    return {block + 1, block + 1, GiveBack, c10::DeviceType::CPU};
  }
  c10::DeleterFnPtr raw_deleter() const override { return FreeByAddress; }
  void copy_data(void* to, const void* from, std::size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }

  Pool& Numbered(std::int64_t number) {
    const std::scoped_lock lock(mutex_);
    return pools_[number];
  }

  void ReleaseUnused() {
    const std::scoped_lock lock(mutex_);
    for (auto& [number, pool] : pools_) pool.ReleaseIfUnused();
  }

 private:
  PoolingAllocator() { c10::SetCPUAllocator(this); }

  static Header* HeaderOf(void* data) { return static_cast<Header*>(data) - 1; }
  static void GiveBack(void* data) { HeaderOf(data)->pool->GiveBack(HeaderOf(data)); }

  // LibTorch frees some scratch memory by its address alone, and that memory may have come from the
  // original allocator.
  static void FreeByAddress(void* data) {
    if (data == nullptr) return;
    PoolingAllocator& self = Installed();
    const std::scoped_lock lock(self.mutex_);
    for (auto& [number, pool] : self.pools_) {
      if (pool.Owns(HeaderOf(data))) return GiveBack(data);
    }
    self.original_->raw_deallocate(data);
  }

  c10::Allocator* original_ = c10::GetCPUAllocator();
  std::mutex mutex_;
  std::map<std::int64_t, Pool> pools_;
};

}  // namespace

void InstallTensorPools() { PoolingAllocator::Installed(); }

void ReleaseTensorPools() {
  if (auto* pools = dynamic_cast<PoolingAllocator*>(c10::GetCPUAllocator())) pools->ReleaseUnused();
}

UseTensorPool::UseTensorPool(std::int64_t number) {
  pool_in_use = &PoolingAllocator::Installed().Numbered(number);
}

UseTensorPool::~UseTensorPool() { pool_in_use = nullptr; }

}  // namespace uelu::train
