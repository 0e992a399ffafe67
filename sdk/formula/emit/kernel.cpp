// A tile is processed as one flat array, a block at a time, so that short rows are no slower than
// long ones. If the formula has a reduction, each row is a block.
#include "sdk/formula/emit/kernel.hpp"

#include <algorithm>
#include <array>
#include <type_traits>
#include <uelu/scalar.hpp>
#include <vector>

#include "sdk/formula/emit/interpreter.hpp"

namespace uelu::formula {
namespace {

// Long enough that dispatching an instruction costs little, and short enough for the L1 cache.
constexpr std::size_t kBlock = 1024;
// On a smaller tile, prefetching costs more than it saves.
constexpr std::size_t kLargerThanCache = 1 << 16;
constexpr std::size_t kCacheLineBytes = 64;

struct alignas(64) Stride {
  std::array<float, kStride> values;
};

std::size_t WholeStrides(std::size_t count) { return (count + kStride - 1) / kStride * kStride; }

// Elements of the flattened tile.
struct Block {
  std::size_t start;
  std::size_t count;

  std::size_t Padded() const { return WholeStrides(count); }
  bool IsRagged() const { return count != Padded(); }
};

// Unless the blocks are rows, each is a whole number of strides, except that the last may be
// shorter than one stride.
template <typename Visit>
void ForEachBlock(Tile tile, bool by_rows, const Visit& visit) {
  const std::size_t size = tile.rows * tile.columns;
  for (std::size_t start = 0; start < size;) {
    const std::size_t left = size - start;
    const std::size_t flat = left < kStride ? left : std::min(kBlock, left - left % kStride);
    const Block block{start, by_rows ? tile.columns : flat};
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

// The storage for a program's slots, during one call on arrays of T. It has one extra slot, for the
// results of ChainInto.
template <typename T>
class Frame {
 public:
  Frame(const Program& program, Tile tile, bool by_rows, std::span<const Binding> bindings)
      : program_(program),
        columns_(tile.columns),
        size_(tile.rows * tile.columns),
        by_rows_(by_rows),
        // An extra stride spreads the slots over the cache's sets.
        strides_((by_rows ? WholeStrides(columns_) : kBlock) / kStride + 1),
        bindings_(bindings) {
    thread_local std::vector<Stride> storage;
    thread_local std::vector<Slot> slots;
    slots.resize(program.slot_count + 1);
    storage.resize(std::max(storage.size(), slots.size() * strides_));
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

  const float* ValuesOf(std::uint32_t slot) const { return slots_[slot].values; }

  // A block of float32 that is a whole number of strides is read and written in place. A ragged
  // block, or one of bf16, is copied through the slot's own storage.
  void ReadFrom(std::uint32_t slot, const T* array, Block block) {
    if (array == nullptr) return;
    WriteTo(slot, const_cast<T*>(array), block);  // no instruction writes an input
    if (slots_[slot].values != Own(slot)) return;
    CopyValues(array + block.start, block.count, Own(slot));
    std::fill(Own(slot) + block.count, Own(slot) + block.Padded(), 0.0F);
  }

  void WriteTo(std::uint32_t slot, [[maybe_unused]] T* array, [[maybe_unused]] Block block) {
    slots_[slot].values = Own(slot);
    if constexpr (std::is_same_v<T, float>) {
      if (!block.IsRagged()) slots_[slot].values = array + block.start;
    }
  }

  void Flush(std::uint32_t slot, T* array, Block block) {
    if (slots_[slot].values == Own(slot)) CopyValues(Own(slot), block.count, array + block.start);
  }

  // array = upstream * slope
  void ChainInto(T* array, std::uint32_t slope, Block block) {
    const Instruction product{UELU_OP_MULTIPLY, program_.slot_count, {kUpstream, slope}};
    WriteTo(product.result, array, block);
    Execute({&product, 1}, slots_, block.Padded());
    Flush(product.result, array, block);
  }

  // Runs the program on one block. Between instructions it prefetches the next block of `arrays`,
  // since otherwise the first and last instructions would wait for memory while the rest leave it
  // idle.
  void Evaluate(Inputs<const T> inputs, Block block, std::span<const T* const> arrays) {
    constexpr std::size_t kCacheLine = kCacheLineBytes / sizeof(T);
    if (parameters_vary_ && (!by_rows_ || block.start == 0)) {
      for (const auto& [slot, index] : program_.parameters) Spread(slot, bindings_[index], block);
      Execute(program_.prologue, slots_, block.Padded());
    }
    ReadFrom(UELU_INPUT_Z, inputs.z, block);
    ReadFrom(UELU_INPUT_U, inputs.u, block);
    if (size_ < kLargerThanCache && !by_rows_)
      return Execute(program_.body, slots_, block.Padded());

    std::size_t next = block.start + block.count;
    const std::size_t end = std::min(next + block.count, size_);
    const std::size_t part = block.count / std::max<std::size_t>(program_.body.size(), 1);
    for (const Instruction& instruction : program_.body) {
      for (const std::size_t stop = std::min(next + part, end); next < stop; next += kCacheLine) {
        for (const T* array : arrays) __builtin_prefetch(array + next, 0, 2);
      }
      by_rows_ ? ExecuteOnRow(instruction) : Execute({&instruction, 1}, slots_, block.Padded());
    }
  }

 private:
  float* Own(std::size_t slot) { return storage_[slot * strides_].values.data(); }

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

  // A value that depends on the inputs only through reductions is the same for the whole row, and
  // is computed once.
  void ExecuteOnRow(const Instruction& instruction) {
    const Slot first = slots_[instruction.operands[0]];
    if (IsReduction(instruction.op)) {
      const float count = instruction.op == UELU_OP_SUM ? static_cast<float>(columns_) : 1;
      return Broadcast(instruction.result, first.mask == 0
                                               ? count * first.values[0]
                                               : Reduce(instruction.op, first.values, columns_));
    }
    const bool once = instruction.op != kCopy &&
                      std::ranges::all_of(instruction.operands, [this](std::uint32_t slot) {
                        return slots_[slot].mask == 0;
                      });
    Execute({&instruction, 1}, slots_, once ? kStride : WholeStrides(columns_));
    if (once) slots_[instruction.result].mask = 0;
  }

  const Program& program_;
  std::size_t columns_;
  std::size_t size_;
  bool by_rows_;
  std::size_t strides_;  // in a slot
  std::span<const Binding> bindings_;
  Stride* storage_ = nullptr;
  Slot* slots_ = nullptr;
  bool parameters_vary_ = false;
};

// Adds factor * slope over the block to the parameter's gradients.
void Accumulate(const Binding& binding, const float* factor, const float* slope, Block block,
                std::size_t columns) {
  if (binding.gradients == nullptr) return;
  if (binding.varies == Varies::kNever) {
    binding.gradients[0] += Dot(factor, slope, block.count);
    return;
  }
  ForEachRow(block, columns, [&](auto offset, auto count, auto column) {
    AddProducts(factor + offset, slope + offset, count, binding.gradients + column);
  });
}

template <typename T>
void ForwardPass(const Derivatives& graph, const Program& program, Tile tile,
                 std::span<const Binding> parameters, Inputs<const T> inputs, T* y) {
  if (tile.rows == 0 || tile.columns == 0) return;
  const bool gated = graph.by_second_input.has_value();
  Frame<T> frame(program, tile, graph.reads_upstream, parameters);
  const std::array<const T*, 3> arrays = {inputs.z, y, inputs.u};
  ForEachBlock(tile, graph.reads_upstream, [&](Block block) {
    frame.WriteTo(program.results[0], y, block);
    frame.Evaluate(inputs, block, std::span(arrays).first(gated ? 3 : 2));
    frame.Flush(program.results[0], y, block);
  });
}

template <typename T>
void BackwardPass(const Derivatives& graph, const Program& program, Tile tile,
                  std::span<const Binding> parameters, Inputs<const T> inputs, const T* dy,
                  Inputs<T> gradients) {
  if (tile.rows == 0 || tile.columns == 0) return;
  const bool reduces = graph.reads_upstream;
  const bool gated = graph.by_second_input.has_value();
  Frame<T> frame(program, tile, reduces, parameters);
  const std::array<const T*, 5> arrays = {inputs.z, dy, gradients.z, inputs.u, gradients.u};
  // With a reduction, the derivatives have the upstream gradient in them already.
  const std::vector<float> ones(reduces ? tile.columns : 0, 1);
  ForEachBlock(tile, reduces, [&](Block block) {
    const auto write = [&](std::uint32_t slot, T* array) {
      if (reduces) return CopyValues(frame.ValuesOf(slot), block.count, array + block.start);
      frame.ChainInto(array, slot, block);
    };
    frame.ReadFrom(kUpstream, dy, block);
    frame.Evaluate(inputs, block, std::span(arrays).first(gated ? 5 : 3));
    const float* factor = reduces ? ones.data() : frame.ValuesOf(kUpstream);
    auto slope = program.results.begin() + (gated ? 2 : 1);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (graph.by_parameter[i])
        Accumulate(parameters[i], factor, frame.ValuesOf(*slope++), block, tile.columns);
    }
    if (gated) write(program.results[1], gradients.u);
    write(program.results[0], gradients.z);  // last, since it may replace dy
  });
}

}  // namespace

Kernel::Kernel(const Formula& formula)
    : graph_(Differentiate(formula)),
      forward_(Compile(graph_.nodes, {graph_.value})),
      backward_(Compile(graph_.nodes, graph_.Slopes())) {}

void Kernel::Forward(Tile tile, std::span<const Binding> parameters, Inputs<const float> inputs,
                     float* y) const {
  ForwardPass(graph_, forward_, tile, parameters, inputs, y);
}

void Kernel::Forward(Tile tile, std::span<const Binding> parameters, Inputs<const Bf16> inputs,
                     Bf16* y) const {
  ForwardPass(graph_, forward_, tile, parameters, inputs, y);
}

void Kernel::Backward(Tile tile, std::span<const Binding> parameters, Inputs<const float> inputs,
                      const float* dy, Inputs<float> gradients) const {
  BackwardPass(graph_, backward_, tile, parameters, inputs, dy, gradients);
}

void Kernel::Backward(Tile tile, std::span<const Binding> parameters, Inputs<const Bf16> inputs,
                      const Bf16* dy, Inputs<Bf16> gradients) const {
  BackwardPass(graph_, backward_, tile, parameters, inputs, dy, gradients);
}

}  // namespace uelu::formula
