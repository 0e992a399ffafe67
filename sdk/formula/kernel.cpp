// A tile is taken as one flat array, a block at a time, so that its shape costs nothing.
#include "sdk/formula/kernel.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <vector>

#include "sdk/formula/derivative.hpp"
#include "sdk/formula/interpreter.hpp"
#include "sdk/formula/program.hpp"

namespace uelu::formula {
namespace {

// Long enough to hide the choice of each loop, and short enough for the L1 cache.
constexpr std::size_t kBlock = 1024;
// On a smaller tile, prefetching costs more than it saves.
constexpr std::size_t kLargerThanCache = 1 << 16;
constexpr std::size_t kCacheLine = 64 / sizeof(float);

// The padding spreads the slots over the cache's sets.
struct alignas(64) Storage {
  std::array<float, kBlock + kStride> values;
};

// Elements of the flattened tile: a multiple of kStride, or the few that are left at the end.
struct Block {
  std::size_t start;
  std::size_t count;

  bool IsShort() const { return count < kStride; }
  std::size_t Padded() const { return std::max(count, kStride); }
};

template <typename Visit>
void ForEachBlock(Tile tile, const Visit& visit) {
  const std::size_t size = tile.rows * tile.columns;
  for (std::size_t start = 0; start < size;) {
    const std::size_t left = size - start;
    const Block block{start, left < kStride ? left : std::min(kBlock, left - left % kStride)};
    visit(block);
    start += block.count;
  }
}

// Calls visit(offset in the block, count, column) for the block's part of each row.
template <typename Visit>
void ForEachRow(Block block, std::size_t columns, const Visit& visit) {
  std::size_t column = block.start % columns;
  for (std::size_t offset = 0; offset < block.count; column = 0) {
    const std::size_t count = std::min(block.count - offset, columns - column);
    visit(offset, count, column);
    offset += count;
  }
}

// A program's slots during one call, with two more for the arrays of a backward pass.
class Frame {
 public:
  Frame(const Program& program, Tile tile, std::span<const Binding> bindings)
      : program_(program),
        columns_(tile.columns),
        size_(tile.rows * tile.columns),
        bindings_(bindings) {
    thread_local std::vector<Storage> storage;
    thread_local std::vector<Slot> slots;
    slots.resize(program.slot_count + 2);
    if (storage.size() < slots.size()) storage.resize(slots.size());
    storage_ = storage.data();
    slots_ = slots.data();
    for (std::size_t i = 0; i < slots.size(); ++i) slots_[i] = {Own(i)};

    for (const auto& [slot, value] : program.constants) Broadcast(slot, value);
    for (const auto& [slot, index] : program.parameters) {
      Broadcast(slot, bindings[index].values[0]);
      parameters_vary_ = parameters_vary_ || bindings[index].varies != Varies::kNever;
    }
    if (parameters_vary_) return;
    Execute(program.prologue, slots_, kStride);
    for (const Instruction& instruction : program.prologue) slots_[instruction.result].mask = 0;
  }

  std::uint32_t upstream_slot() const { return program_.slot_count; }
  std::uint32_t downstream_slot() const { return program_.slot_count + 1; }
  const Slot* slots() const { return slots_; }

  // Whole blocks are read and written in place. A short one goes through the slot's own storage.
  void ReadFrom(std::uint32_t slot, const float* array, Block block) {
    slots_[slot].values = const_cast<float*>(array) + block.start;  // no instruction writes it
    if (!block.IsShort()) return;
    std::fill(std::copy_n(array + block.start, block.count, Own(slot)), Own(slot) + kStride, 0.0F);
    slots_[slot].values = Own(slot);
  }
  void WriteTo(std::uint32_t slot, float* array, Block block) {
    slots_[slot].values = block.IsShort() ? Own(slot) : array + block.start;
  }
  void Flush(std::uint32_t slot, float* array, Block block) {
    if (block.IsShort()) std::copy_n(Own(slot), block.count, array + block.start);
  }

  // Meanwhile it fetches the next block of `arrays`, a part before each instruction. Otherwise the
  // first and last instructions would wait for memory, which the others leave idle.
  void Evaluate(const float* z, Block block, std::initializer_list<const float*> arrays) {
    if (parameters_vary_) {
      for (const auto& [slot, index] : program_.parameters) Spread(slot, bindings_[index], block);
      Execute(program_.prologue, slots_, block.Padded());
    }
    ReadFrom(Program::kInputSlot, z, block);
    if (size_ < kLargerThanCache) return Execute(program_.body, slots_, block.Padded());
    std::size_t next = block.start + block.count;
    const std::size_t end = std::min(next + kBlock, size_);
    const std::size_t part = kBlock / std::max<std::size_t>(program_.body.size(), 1);
    for (const Instruction& instruction : program_.body) {
      for (const std::size_t stop = std::min(next + part, end); next < stop; next += kCacheLine) {
        for (const float* array : arrays) __builtin_prefetch(array + next, 0, 2);
      }
      Execute({&instruction, 1}, slots_, block.Padded());
    }
  }

 private:
  float* Own(std::size_t slot) { return storage_[slot].values.data(); }

  void Broadcast(std::uint32_t slot, float value) {
    Fill(Own(slot), kStride, value);
    slots_[slot].mask = 0;
  }

  // Gives each element of the block its own column's value.
  void Spread(std::uint32_t slot, const Binding& binding, Block block) {
    if (binding.varies == Varies::kNever) return;
    slots_[slot] = {Own(slot)};
    ForEachRow(block, columns_, [&](auto offset, auto count, auto column) {
      std::copy_n(binding.values + column, count, Own(slot) + offset);
    });
  }

  const Program& program_;
  std::size_t columns_;
  std::size_t size_;
  std::span<const Binding> bindings_;
  Storage* storage_ = nullptr;
  Slot* slots_ = nullptr;
  bool parameters_vary_ = false;
};

// Adds dy * slope over the block to the parameter's gradients.
void Accumulate(const Binding& binding, const float* dy, const float* slope, Block block,
                std::size_t columns) {
  if (binding.gradients == nullptr) return;
  if (binding.varies == Varies::kNever) {
    binding.gradients[0] += Dot(dy, slope, block.count);
    return;
  }
  ForEachRow(block, columns, [&](auto offset, auto count, auto column) {
    AddProducts(dy + offset, slope + offset, count, binding.gradients + column);
  });
}

}  // namespace

struct Kernel::Programs {
  Program forward;
  Program backward;  // its results are the slopes by z, then by each of `trainable`
  std::vector<std::size_t> trainable;
};

Kernel::Kernel(const Formula& formula) {
  const Derivatives derivatives = Differentiate(formula);
  std::vector<std::uint32_t> slopes{derivatives.by_input};
  std::vector<std::size_t> trainable;
  for (std::size_t i = 0; i < derivatives.by_parameter.size(); ++i) {
    if (!derivatives.by_parameter[i]) continue;
    slopes.push_back(*derivatives.by_parameter[i]);
    trainable.push_back(i);
  }
  programs_ = std::make_shared<const Programs>(
      Programs{Compile(derivatives.nodes, {derivatives.value}), Compile(derivatives.nodes, slopes),
               std::move(trainable)});
}

void Kernel::Forward(Tile tile, std::span<const Binding> parameters, const float* z,
                     float* y) const {
  if (tile.rows == 0 || tile.columns == 0) return;
  const Program& program = programs_->forward;
  Frame frame(program, tile, parameters);
  ForEachBlock(tile, [&](Block block) {
    frame.WriteTo(program.results[0], y, block);
    frame.Evaluate(z, block, {z, y});
    frame.Flush(program.results[0], y, block);
  });
}

void Kernel::Backward(Tile tile, std::span<const Binding> parameters, const float* z,
                      const float* dy, float* dz) const {
  if (tile.rows == 0 || tile.columns == 0) return;
  const Program& program = programs_->backward;
  Frame frame(program, tile, parameters);
  const Instruction chain_rule{
      UELU_OP_MULTIPLY, frame.downstream_slot(), {frame.upstream_slot(), program.results[0]}};
  ForEachBlock(tile, [&](Block block) {
    frame.Evaluate(z, block, {z, dy, dz});
    for (std::size_t i = 0; i < programs_->trainable.size(); ++i) {
      Accumulate(parameters[programs_->trainable[i]], dy + block.start,
                 frame.slots()[program.results[i + 1]].values, block, tile.columns);
    }
    frame.ReadFrom(frame.upstream_slot(), dy, block);
    frame.WriteTo(frame.downstream_slot(), dz, block);
    Execute({&chain_rule, 1}, frame.slots(), block.Padded());
    frame.Flush(frame.downstream_slot(), dz, block);
  });
}

}  // namespace uelu::formula
