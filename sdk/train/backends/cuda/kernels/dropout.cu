// Dropout, which is its own backward pass.
#include "sdk/formula/emit/cuda/prelude.cuh"
#include "sdk/train/backends/cuda/kernels/mask.cuh"

namespace uelu::cuda {

KERNEL dropout(const Shape shape, const DropoutArguments a) {
  const auto factor = factors_of(a.mask);
  pipelined(
      pack_elements(shape), [&](Int64 first) { return load(&a.x[first]); },
      [&](Int64 first, Pack<sizeof(Stored)> x) {
        float y[PACK];
        EACH(i, PACK) y[i] = x[i] * factor(first + i);
        store(&a.y[first], y);
      });
}

}  // namespace uelu::cuda
