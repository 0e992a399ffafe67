// The numbers that change from step to step. A replayed kernel keeps the arguments that it was
// captured with, so it reads these from the device.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_STEP_VALUES_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_STEP_VALUES_HPP_

#include <optional>
#include <string>
#include <vector>

#include "sdk/train/backends/cuda/gpu.hpp"
#include "sdk/train/layers/dropout_mask.hpp"
#include "sdk/train/layers/pass.hpp"
#include "sdk/train/optim/optimiser.hpp"

namespace uelu::cuda {

class StepValues {
 public:
  StepValues(const train::Blueprint& blueprint, const train::Optimisers& optimisers,
             c10::Device device);

  // These two take effect with the next Send.
  void Set(const train::Pass& pass);
  void SetCoefficients(std::size_t optimiser, const std::vector<double>& coefficients);
  void Send();

  at::Tensor coefficients(std::size_t optimiser) const;
  at::Tensor parameters(std::size_t slot) const;  // the values of that formula's parameters
  // The first call for each dropout layer sends its key, so that call must not be within a capture.
  Mask OnDevice(const train::DropoutMask& mask);

 private:
  // The offset in `words_` of each optimiser's coefficients, followed by that of the dropout keys.
  std::vector<std::int64_t> starts_;
  // On the CPU: the parameters, the coefficients, and the masks' counters and keys.
  at::Tensor words_;
  at::Tensor sent_;  // the copy on the device
  std::optional<train::Random> dropout_;
  std::vector<std::string> dropout_layers_;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_STEP_VALUES_HPP_
