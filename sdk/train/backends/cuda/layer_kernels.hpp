// The CUDA kernels that do not depend on the formula.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_LAYER_KERNELS_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_LAYER_KERNELS_HPP_

#include <string>

namespace uelu::cuda {

// Their comments say what each takes.
std::string LayerKernels();

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_LAYER_KERNELS_HPP_
