// The CUDA back end: LibTorch's matrix multiplications, with our kernels between them.
// docs/contributing/cuda-backend.md describes it.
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
#include "sdk/train/backends/cuda/sources.hpp"
#include "sdk/train/backends/cuda/step_values.hpp"
#include "sdk/train/backends/reference/backend.hpp"
#include "sdk/train/layers/rotary.hpp"
#include "sdk/train/optim/muon.hpp"

namespace uelu::train {

class CudaBackend final : public ReferenceBackend, private StepQueue {
 public:
  // `replays` makes a step a CUDA graph, so the model must do the same operations in every step.
  CudaBackend(const BackendOptions& options, std::unique_ptr<cuda::Gpu> gpu, bool replays)
      : ReferenceBackend(options, gpu->device()), gpu_(std::move(gpu)), replays_(replays) {}

  std::string Describe() const override;
  TrainingState Start(const Workload& workload, const Optimisers& optimisers) override;
  Tensor CopyToDeviceIfRoom(const Tensor& data) const override;
  void LoadWeights(const Tensor& weights) override;
  void BeginPass(const Pass& pass) override;
  Score ForEachPart(std::int64_t samples, const SamplesPass& pass) override;
  double Optimise(const Update& update, TrainingState& state) override;
  StepQueue* queue() override { return this; }
  std::string CaptureFailure() const override { return replayer_.failure(); }
  bool UsedOwnProducts() const override { return used_own_products_; }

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
  // The loss and the count of correct predictions stay on the device, and are 0 in the result.
  // ForEachPart and Collect read them from there.
  Score ScoreLogits(const Tensor& logits, const Tensor& targets, double label_smoothing,
                    double gradient_scale) const override;

 private:
  // A linear layer's weight and bias, in the type of its products. The bias may be undefined.
  struct Factors {
    Tensor Project(const Tensor& rows) const;

    Tensor weight;
    Tensor bias;
  };

  // Attention's output, of shape [samples, heads, queries, head size]. `backward` takes its
  // gradient, and returns those of the queries, keys and values.
  struct Attended {
    Tensor heads;
    std::function<std::vector<Tensor>(const Tensor&)> backward;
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
  // A source is compiled on its first use, which must not be within a capture.
  const cuda::Program& Compiled(const cuda::Source& source) const;
  void GatherSums() const;

  void SendOptimisersTables(const Blueprint& blueprint, const Optimisers& optimisers);
  void SetCoefficients(const Update& update);
  // With `halts`, a loss that is not finite stops this update and all later ones.
  void QueueUpdate(const Update& update, bool halts) const;
  void QueueAdamW(std::size_t optimiser, const AdamW& adamw, const cuda::Clipping& clipping) const;
  void QueueMuon(std::size_t optimiser, const Muon& muon, const cuda::Clipping& clipping) const;
  void QueueUnfused(std::size_t optimiser, const Update& update, const Tensor& norm,
                    bool halts) const;

  Factors FactorsOf(const Pass& pass, const Linear& layer) const;
  Factors FirstFactors(const Pass& pass, const Mlp& layer) const;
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
  Tensor RotaryTable(const Rotary& rotary, std::int64_t positions, std::int64_t size) const;
  static Attended AttendFused(const Attention& layer, std::vector<Tensor> parts);
  Attended AttendWithDropout(const Attention& layer, const DropoutMask& mask,
                             const std::vector<Tensor>& parts) const;

  std::unique_ptr<cuda::Gpu> gpu_;
  bool replays_;
  mutable bool used_own_products_ = false;
  std::vector<formula::CudaKernels> formulas_;  // by slot
  mutable std::map<cuda::Source, cuda::Program> programs_;
  TrainingState state_;
  Tensor rounded_weights_;  // in mixed precision, the flat weights in bf16
  // By optimiser: cuda::AdamWArguments::groups, or cuda::MuonArguments::offsets for each shape.
  std::vector<std::vector<Tensor>> optimisers_tables_;
  Tensor readings_;  // each cuda::Reading
  std::unique_ptr<cuda::StepValues> values_;
  std::unique_ptr<cuda::PartialSums> sums_;
  mutable std::map<std::tuple<std::int64_t, std::int64_t, Rotary>, Tensor> rotary_tables_;
  cuda::Replayer replayer_;
  std::deque<QueuedStep> queued_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_BACKENDS_CUDA_BACKEND_HPP_
