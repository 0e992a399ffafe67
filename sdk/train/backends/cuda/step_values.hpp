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
#include "sdk/train/optim/adamw.hpp"

namespace uelu::cuda {

class StepValues {
 public:
  StepValues(const train::Blueprint& blueprint, c10::Device device);

  // These two take effect with the next Send.
  void Set(const train::Pass& pass);
  void Set(const train::Update& update);
  void Send();

  at::Tensor update() const;                      // each StepValue
  at::Tensor parameters(std::size_t slot) const;  // the values of that formula's parameters
  // The first call for each dropout layer sends its key, so that call must not be within a capture.
  Mask OnDevice(const train::DropoutMask& mask);

 private:
  std::int64_t first_key_;
  at::Tensor words_;  // on the CPU: the update, the parameters, then each mask's counter and key
  at::Tensor sent_;   // the copy on the device
  std::optional<train::Random> dropout_;
  std::vector<std::string> dropout_layers_;
};

}  // namespace uelu::cuda

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_STEP_VALUES_HPP_
