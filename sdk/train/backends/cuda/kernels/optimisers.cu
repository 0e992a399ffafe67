// AdamW, and all of Muon but its matrix multiplications. Each clips its gradient, and zeroes it for
// the next step.
#include "sdk/formula/emit/cuda/prelude.cuh"
#include "sdk/train/backends/cuda/arguments.hpp"

namespace uelu::cuda {

// A loss times 0 is NaN exactly when the loss is not finite.
__device__ inline bool has_halted(const Clipping& c) {
  return c.halts && (c.readings[kLoss] * 0.0f != 0.0f || c.readings[kHalted] != 0.0f);
}

__device__ inline float clip_of(const Clipping& c) {
  return c.max_norm > 0.0f ? lesser(c.max_norm / (c.norm[0] + 1e-6f), 1.0f) : 1.0f;
}

__device__ inline void report(const Clipping& c, bool halted) {
  if (blockIdx.x > 0 || threadIdx.x > 0) return;
  c.readings[kGradientNorm] = c.norm[0];
  if (halted) c.readings[kHalted] = 1.0f;
}

KERNEL adamw(const Shape shape, const AdamWArguments a) {
  const bool halted = has_halted(a.clipping);
  const float clip = clip_of(a.clipping), zeros[PACK] = {};
  const float step_size = a.coefficients[kStepSize], correction = a.coefficients[kCorrection];
  for (Int64 first : pack_elements(shape)) {
    const int group = a.groups[first / kGroupedValues];
    if (group == 0) continue;
    const float keep = a.coefficients[kFirstKeep + group - 1];
    const auto gradient = load(&a.gradient[first]), weights = load(&a.weights[first]);
    const auto m = load(&a.first_moments[first]), v = load(&a.second_moments[first]);
    float new_m[PACK], new_v[PACK], updated[PACK];
    EACH(i, PACK) {
      const float g = gradient[i] * clip;
      new_m[i] = m[i] + a.first_rate * (g - m[i]);
      new_v[i] = v[i] + a.second_rate * (g * g - v[i]);
      const float decayed = weights[i] * keep;
      updated[i] = decayed - step_size * new_m[i] / (sqrtf(new_v[i]) * correction + a.epsilon);
    }
    if (!halted) {
      store(&a.first_moments[first], new_m);
      store(&a.second_moments[first], new_v);
      store(&a.weights[first], updated);
    }
    store(&a.gradient[first], zeros);
  }
  report(a.clipping, halted);
}

// Where an element of the stacked matrices, which are the rows of `shape`, is in the flat arrays.
__device__ inline Int64 place_of(Int64 stacked, Shape shape, const MuonArguments& a) {
  return a.offsets[stacked / shape.columns] + stacked % shape.columns;
}

// Updates the momentum, and stacks the matrices that are to be orthogonalised.
KERNEL muon_momentum(const Shape shape, const MuonArguments a) {
  const bool halted = has_halted(a.clipping);
  const float clip = clip_of(a.clipping), zeros[PACK] = {};
  for (Int64 first : pack_elements(shape)) {
    const Int64 place = place_of(first, shape, a);
    const auto gradient = load(&a.gradient[place]), m = load(&a.momenta[place]);
    float new_m[PACK], u[PACK];
    EACH(i, PACK) {
      const float g = gradient[i] * clip;
      new_m[i] = m[i] + a.momentum_rate * (g - m[i]);
      u[i] = new_m[i] - a.momentum_rate * (new_m[i] - g);
    }
    store(&a.stacked[first], u);
    if (!halted) store(&a.momenta[place], new_m);
    store(&a.gradient[place], zeros);
  }
  report(a.clipping, halted);
}

// Decays the weights, and subtracts the orthogonalised matrices from them.
KERNEL muon_update(const Shape shape, const MuonArguments a) {
  if (has_halted(a.clipping)) return;
  const float rate = a.coefficients[kMuonRate] * a.rate_factor, keep = a.coefficients[kMuonKeep];
  for (Int64 first : pack_elements(shape)) {
    const Int64 place = place_of(first, shape, a);
    const auto weights = load(&a.weights[place]), update = load(&a.stacked[first]);
    float updated[PACK];
    EACH(i, PACK) updated[i] = weights[i] * keep - update[i] * rate;
    store(&a.weights[place], updated);
  }
}

}  // namespace uelu::cuda
