// Muon's update of one matrix, on the calling thread.
#ifndef UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MUON_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MUON_HPP_

#include "sdk/train/backends/cpu/kernels/matrix.hpp"

namespace uelu::kernels {

// optim/muon.hpp gives the formula. The gradient is first multiplied by `clip`.
struct MuonStep {
  int newton_schulz_steps;
  double linear, cubic, quintic, least_norm;
  double momentum, clip, keep;
  double rate = 0;  // with the factor for the matrix's shape
};

// `weight` is contiguous, and the other two arrays have its shape. Also zeroes the gradient.
void Muon(const MuonStep& step, Matrix weight, float* gradient, float* momenta);

}  // namespace uelu::kernels

#endif  // UELU_SDK_TRAIN_BACKENDS_CPU_KERNELS_MUON_HPP_
