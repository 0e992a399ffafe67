// A real GPU, through NVIDIA's driver.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_NVIDIA_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_NVIDIA_HPP_

#include <filesystem>
#include <memory>

#include "sdk/train/backends/cuda/gpu.hpp"

namespace uelu::cuda {

// Compiled kernels are kept in `cache`.
std::unique_ptr<Gpu> NvidiaGpu(c10::Device device, std::filesystem::path cache);

// Makes LibTorch deterministic, and keeps its float32 products in float32 unless `tf32`. An
// operation with no deterministic algorithm is an error if `strict`, and otherwise gets a warning.
void ConfigureLibTorch(bool tf32, bool strict);

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_NVIDIA_HPP_
