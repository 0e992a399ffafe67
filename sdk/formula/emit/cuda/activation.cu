// An activation as one kernel forward and one backward.
#include "sdk/formula/emit/cuda/formula.cuh"

namespace uelu::cuda {

KERNEL forward(const Shape shape, const ActivationArguments a) {
  activate<const Stored>(a.formula, block_rows(shape), shape.columns, {a.z, a.u}, a.y);
}

KERNEL backward(const Shape shape, const ActivationArguments a) {
  differentiate<const Stored>(a.formula, block_rows(shape), shape.columns, {a.z, a.u}, a.by_y,
                              {a.by_z, a.by_u}, a.formula.reductions);
}

}  // namespace uelu::cuda
