// The update of the weights on a GPU. It waits for nothing, so it can be part of a graph.
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "sdk/train/backends/cuda/backend.hpp"

namespace uelu::train {
namespace {

static_assert(+cuda::kStepSize == +AdamW::kStepSize && +cuda::kFirstKeep == +AdamW::kFirstKeep);
static_assert(+cuda::kMuonRate == +Muon::kRate && +cuda::kMuonKeep == +Muon::kKeep);

// Builds the table that cuda::AdamWArguments::groups describes.
Tensor GroupsInFlatArray(const Blueprint& blueprint, const Optimiser& optimiser) {
  const Tensor groups = at::zeros({blueprint.flat_size()}, at::kByte);
  for (std::int64_t i = 0; i < std::ssize(optimiser.groups); ++i) {
    for (const WeightSpec& spec : optimiser.groups[i].weights) View(groups, spec).fill_(i + 1);
  }
  return groups.view({-1, cuda::kGroupedValues}).select(1, 0).contiguous();
}

// A flat array, of which a kernel reads and writes only as many values as `stacked` has. This only
// corrects `bytes`, from which the tests count a step's memory traffic.
cuda::Matrix UpdatedInPart(const Tensor& flat, const Tensor& stacked) {
  cuda::Matrix array(flat);
  array.bytes = 2 * static_cast<std::int64_t>(stacked.nbytes());
  return array;
}

}  // namespace

void CudaBackend::SendOptimisersTables(const Blueprint& blueprint, const Optimisers& optimisers) {
  for (const auto& optimiser : optimisers) {
    std::vector<Tensor>& tables = optimisers_tables_.emplace_back();
    if (const auto* muon = dynamic_cast<const Muon*>(optimiser.get())) {
      for (const std::vector<Muon::Matrix>& matrices : muon->MatricesByShape()) {
        std::vector<std::int64_t> offsets;
        for (const Muon::Matrix& matrix : matrices) offsets.push_back(matrix.offset);
        tables.push_back(at::tensor(offsets).to(device()));
      }
    } else {
      tables.push_back(GroupsInFlatArray(blueprint, *optimiser).to(device()));
    }
  }
}

void CudaBackend::SetCoefficients(const Update& update) {
  for (std::size_t i = 0; i < state_.optimisers.size(); ++i)
    values_->SetCoefficients(i,
                             state_.optimisers[i]->Coefficients(update.learning_rate, update.step));
}

void CudaBackend::QueueUpdate(const Update& update, bool halts) const {
  const Tensor norm = state_.gradients.front().norm();
  const cuda::Clipping clipping{norm, static_cast<float>(update.max_norm), halts, readings_};
  for (std::size_t i = 0; i < state_.optimisers.size(); ++i) {
    const Optimiser* optimiser = state_.optimisers[i].get();
    if (const auto* adamw = dynamic_cast<const AdamW*>(optimiser)) {
      QueueAdamW(i, *adamw, clipping);
    } else if (const auto* muon = dynamic_cast<const Muon*>(optimiser)) {
      QueueMuon(i, *muon, clipping);
    } else {
      QueueUnfused(i, update, norm, halts);
    }
  }
}

void CudaBackend::QueueAdamW(std::size_t optimiser, const AdamW& adamw,
                             const cuda::Clipping& clipping) const {
  const cuda::Source source = cuda::OptimisersSource(cuda::kGroupedValues);
  Compiled(source)("adamw", cuda::Grid::ByElements(state_.weights, source.pack),
                   cuda::AdamWArguments{.weights = state_.weights,
                                        .gradient = state_.gradients.front(),
                                        .first_moments = adamw.first_moments(),
                                        .second_moments = adamw.second_moments(),
                                        .groups = optimisers_tables_[optimiser].front(),
                                        .coefficients = values_->coefficients(optimiser),
                                        .first_rate = static_cast<float>(1 - adamw.options.beta1),
                                        .second_rate = static_cast<float>(1 - adamw.options.beta2),
                                        .epsilon = AdamW::kEpsilon,
                                        .clipping = clipping});
}

void CudaBackend::QueueMuon(std::size_t optimiser, const Muon& muon,
                            const cuda::Clipping& clipping) const {
  const std::vector<std::vector<Muon::Matrix>> by_shape = muon.MatricesByShape();
  for (std::size_t i = 0; i < by_shape.size(); ++i) {
    const Muon::Matrix& matrix = by_shape[i].front();
    const Tensor& offsets = optimisers_tables_[optimiser][i];
    const Tensor stacked = state_.weights.new_empty({offsets.numel(), matrix.rows, matrix.columns});
    const cuda::Source source = cuda::OptimisersSource(matrix.rows * matrix.columns);
    const cuda::Grid grid = cuda::Grid::ByElements(stacked.flatten(1), source.pack);
    Compiled(source)(
        "muon_momentum", grid,
        cuda::MuonArguments{.gradient = UpdatedInPart(state_.gradients.front(), stacked),
                            .momenta = UpdatedInPart(muon.momenta(), stacked),
                            .offsets = offsets,
                            .stacked = stacked,
                            .momentum_rate = static_cast<float>(1 - muon.momentum),
                            .clipping = clipping});
    Compiled(source)("muon_update", grid,
                     cuda::MuonArguments{.weights = UpdatedInPart(state_.weights, stacked),
                                         .offsets = offsets,
                                         .stacked = Muon::Orthogonalised(stacked),
                                         .coefficients = values_->coefficients(optimiser),
                                         .rate_factor = static_cast<float>(matrix.RateFactor()),
                                         .clipping = clipping});
  }
}

// An optimiser's own LibTorch operations. The host does not know the loss yet, so they always run,
// and are undone on the device if the updates have halted.
void CudaBackend::QueueUnfused(std::size_t optimiser, const Update& update, const Tensor& norm,
                               bool halts) const {
  std::vector<std::pair<Tensor, Tensor>> saved = {{state_.weights, state_.weights.clone()}};
  for (const auto& [key, flat] : state_.optimisers[optimiser]->state)
    saved.emplace_back(flat, flat.clone());
  const Tensor clip = update.max_norm > 0
                          ? norm.add(1e-6).reciprocal().mul(update.max_norm).clamp_max(1)
                          : norm.new_ones({});
  state_.optimisers[optimiser]->Step(state_.weights, state_.gradients.front(), clip,
                                     values_->coefficients(optimiser));
  readings_[cuda::kGradientNorm].copy_(norm);
  if (!halts) return;
  const Tensor goes_on =
      readings_[cuda::kHalted].add_(readings_[cuda::kLoss].isfinite().eq(0)).eq(0);
  for (const auto& [flat, before] : saved) flat.copy_(flat.where(goes_on, before));
}

double CudaBackend::Optimise(const Update& update, TrainingState& /*state*/) {
  SetCoefficients(update);
  values_->Send();
  QueueUpdate(update, /*halts=*/false);
  return readings_[cuda::kGradientNorm].item<double>();
}

}  // namespace uelu::train
