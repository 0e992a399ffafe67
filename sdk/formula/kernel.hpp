// A formula's fused, vectorised float32 passes on the CPU.
#ifndef UELU_SDK_FORMULA_KERNEL_HPP_
#define UELU_SDK_FORMULA_KERNEL_HPP_

#include <cstdint>
#include <memory>
#include <span>
#include <uelu/formula.hpp>

namespace uelu::formula {

// The shape of each array in a call: contiguous, row after row, with no alignment needed.
struct Tile {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
};

// How many values a parameter has within a tile.
enum class Varies : std::uint8_t { kNever, kByColumn };

// A parameter's current values (for a bounded one, the value and not the weight behind it).
struct Binding {
  const float* values = nullptr;
  Varies varies = Varies::kNever;
  // As many as `values`; Backward adds to them. Null unless the parameter is trainable.
  double* gradients = nullptr;
};

// A call runs on the calling thread, so that a layer can apply it to a tile that is still in
// cache. Any number of threads may call one kernel at once. Results depend on the arguments and the
// instruction set alone.
class Kernel {
 public:
  // `formula` must have passed Check.
  explicit Kernel(const Formula& formula);

  // y = f(z). `y` may be `z`. There is a binding for each of the formula's parameters.
  void Forward(Tile tile, std::span<const Binding> parameters, const float* z, float* y) const;

  // dz = dy * f'(z), and each trainable parameter's gradient. `dz` may be `dy`.
  void Backward(Tile tile, std::span<const Binding> parameters, const float* z, const float* dy,
                float* dz) const;

 private:
  struct Programs;
  std::shared_ptr<const Programs> programs_;
};

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_KERNEL_HPP_
