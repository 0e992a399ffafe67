// LibTorch's products on a GPU, with our kernels between them. docs/gpu.md describes it.
#ifndef UELU_SDK_TRAIN_BACKENDS_CUDA_BACKEND_HPP_
#define UELU_SDK_TRAIN_BACKENDS_CUDA_BACKEND_HPP_

#include <c10/core/Event.h>

#include <deque>
#include <map>
#include <tuple>

#include "sdk/formula/emit/cuda_source.hpp"
#include "sdk/train/backends/cuda/gpu.hpp"
#include "sdk/train/backends/cuda/partial_sums.hpp"
#include "sdk/train/backends/cuda/replayer.hpp"
#include "sdk/train/backends/cuda/step_values.hpp"
#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/layers/rotary.hpp"

namespace uelu::train {

struct MlpShape {
  std::int64_t width;
  std::int64_t hidden;
  bool gated;

  std::int64_t input_columns() const { return gated ? 2 * hidden : hidden; }
  // Whether the kernels of mlp.cu can take an MLP of this shape.
  bool IsNarrow() const;
  // mlp.cu for this shape. A formula's functions must be appended.
  std::string KernelSource() const;
  auto operator<=>(const MlpShape&) const = default;
};

class CudaBackend final : public ReferenceBackend, private StepQueue {
 public:
  // `replays` makes a step a CUDA graph, so the model must do the same operations in every step.
  CudaBackend(const BackendOptions& options, std::unique_ptr<cuda::Gpu> gpu, bool replays)
      : ReferenceBackend(options, gpu->device()),
        gpu_(std::move(gpu)),
        bf16_(options.bf16),
        tf32_(options.tf32),
        replays_(replays) {}

  std::string Describe() const override;
  TrainingState Start(const Workload& workload, const Optimisers& optimisers) override;
  Tensor CopyToDeviceIfRoom(const Tensor& data) const override;
  void BeginPass(const Pass& pass) override;
  Score ForEachPart(std::int64_t samples, const SamplesPass& pass) override;
  double Optimise(const Update& update, TrainingState& state) override;
  StepQueue* queue() override { return this; }
  std::string CaptureFailure() const override { return replayer_.failure(); }
  bool UsedOwnProducts() const override { return !narrow_mlps_.empty(); }

  using ReferenceBackend::Apply;
  Tensor Apply(const Pass& pass, const ActivationLayer& layer, const Tensor& z,
               const Tensor& u) const override;
  Tensor Apply(const Pass& pass, const Linear& layer, const Tensor& x) const override;
  Tensor Apply(const Pass& pass, const Mlp& layer, const Tensor& x) const override;
  NormedSum AddAndNorm(const Pass& pass, const LayerNorm& layer, const Tensor& x, const Tensor& y,
                       bool transposed) const override;
  Tensor Attend(const Pass& pass, const Attention& layer, const Tensor& packed,
                std::int64_t queries) const override;
  Tensor Drop(const DropoutMask& mask, const Tensor& x) const override;
  // The loss and the right answers stay on the device, and are 0 in the result.
  Score ScoreLogits(const Tensor& logits, const Tensor& targets, double label_smoothing,
                    double gradient_scale) const override;

 private:
  struct CompiledFormula {
    formula::CudaKernels kernels;
    cuda::Program program;
  };

  struct QueuedStep {
    Update update;
    std::int64_t predictions;
    Tensor readings;  // a copy on the CPU, valid once the step has ended
    c10::Event began;
    c10::Event ended;
  };

  void Push(const Step& step) override;
  std::vector<StepResult> Collect(bool all) override;
  void SetCoefficients(const Update& update);
  // With `halts`, a loss that is not finite stops this update and all later ones.
  void QueueUpdate(const Update& update, bool halts) const;
  void QueueUnfused(std::size_t optimiser, const Update& update, const Tensor& norm,
                    bool halts) const;

  Tensor InProductType(const Tensor& x) const;
  Tensor Project(const Tensor& rows, const Tensor& weight, const Tensor& bias) const;
  void AddProduct(Tensor& sum, const Tensor& left, const Tensor& right) const;
  cuda::FormulaArguments FormulaAt(const Pass& pass, std::size_t site) const;
  cuda::FormulaArguments FormulaAt(const Pass& pass, std::size_t site, const Tensor& reductions,
                                   const Mlp* within) const;
  Tensor Activate(const Pass& pass, const Observation& at) const;
  void ActivateBackward(const Pass& pass, const Observation& at, const Tensor& by_z,
                        const Tensor& by_u, const Mlp* within) const;
  Tensor ProjectAndActivate(const Pass& pass, const Mlp& layer, const Tensor& x) const;
  Tensor ApplyInOneKernel(const Pass& pass, const Mlp& layer, const Tensor& x) const;
  void AddFirstGradients(const Pass& pass, const Mlp& layer, const Tensor& rows,
                         const Tensor& by_inputs) const;
  InputCounts CountInputs(const Tensor& z, const RegionEdges& edges) const;
  Tensor QkNorm(const Attention& layer, const Tensor& packed) const;
  Tensor Rotate(const Attention& layer, const Tensor& packed) const;
  Tensor Softmax(const Attention& layer, const DropoutMask& mask, const Tensor& scores,
                 float scale) const;

  std::unique_ptr<cuda::Gpu> gpu_;
  bool bf16_;
  bool tf32_;
  bool replays_;
  std::vector<CompiledFormula> formulas_;  // by slot
  mutable std::map<MlpShape, cuda::Program> narrow_mlps_;
  cuda::Program layers_;
  TrainingState state_;
  std::vector<Tensor> groups_;  // by optimiser; see cuda::AdamWArguments
  Tensor readings_;             // each cuda::Reading
  std::unique_ptr<cuda::StepValues> values_;
  std::unique_ptr<cuda::PartialSums> sums_;
  mutable std::map<std::tuple<std::int64_t, std::int64_t, Rotary>, Tensor> rotary_tables_;
  cuda::Replayer replayer_;
  std::deque<QueuedStep> queued_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_BACKEND_HPP_
