// A formula's fused, vectorised float32 passes on the CPU.
#ifndef UELU_SDK_FORMULA_EMIT_KERNEL_HPP_
#define UELU_SDK_FORMULA_EMIT_KERNEL_HPP_

#include <cstdint>
#include <span>
#include <uelu/formula.hpp>

#include "sdk/base/bf16.hpp"
#include "sdk/formula/emit/program.hpp"
#include "sdk/formula/graph/derivative.hpp"

namespace uelu::formula {

// The shape of each array in a call: contiguous, row after row, with no alignment needed. A
// reduction is over a row.
struct Tile {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

// How many values a parameter has within a tile.
enum class Varies : std::uint8_t { kNever, kByColumn };

// A parameter's current values. For a bounded parameter, pass the result of BoundedValue, and not
// the unconstrained weight.
struct Binding {
  const float* values = nullptr;
  Varies varies = Varies::kNever;
  // As many as `values`; Backward adds to them. Null unless the parameter is trainable.
  double* gradients = nullptr;
};

// A formula's inputs, or where their gradients go. `u` is null unless the formula is gated.
template <typename Float>
struct Inputs {
  Float* z;
  Float* u = nullptr;

  Inputs From(std::int64_t offset) const { return {z + offset, u == nullptr ? u : u + offset}; }
};

// A call runs on the calling thread, so that a layer can apply it to a tile that is still in
// cache. Any number of threads may call one kernel at once. Results depend on the arguments and the
// instruction set alone.
class Kernel {
 public:
  // `formula` must have passed Check.
  explicit Kernel(const Formula& formula);

  // y = f(z, u). `y` may be an input. There is a binding for each of the formula's parameters.
  void Forward(Tile tile, std::span<const Binding> parameters, Inputs<const float> inputs,
               float* y) const;

  // Writes the inputs' gradients, and adds to those of the trainable parameters. `gradients.z` may
  // be the same array as `dy`.
  void Backward(Tile tile, std::span<const Binding> parameters, Inputs<const float> inputs,
                const float* dy, Inputs<float> gradients) const;

  // The same on arrays of bf16. The arithmetic is float32, and each result is rounded once.
  void Forward(Tile tile, std::span<const Binding> parameters, Inputs<const Bf16> inputs,
               Bf16* y) const;
  void Backward(Tile tile, std::span<const Binding> parameters, Inputs<const Bf16> inputs,
                const Bf16* dy, Inputs<Bf16> gradients) const;

 private:
  Derivatives graph_;
  Program forward_;
  Program backward_;  // its results are the graph's Slopes
};

// A kernel's passes on several threads. Each thread takes a run of whole rows, and the parameters'
// gradients are added in the threads' order, so one thread count always gives one result.
void Forward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
             Inputs<const float> inputs, float* y);
void Backward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
              Inputs<const float> inputs, const float* dy, Inputs<float> gradients);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_KERNEL_HPP_
