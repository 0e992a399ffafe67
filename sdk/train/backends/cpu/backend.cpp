#include "sdk/train/backends/cpu/backend.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <absl/strings/str_cat.h>
#include <hwy/per_target.h>
#include <hwy/targets.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "sdk/train/backends/cpu/kernels/adamw.hpp"
#include "sdk/train/backends/cpu/kernels/buffer.hpp"
#include "sdk/train/backends/cpu/kernels/muon.hpp"
#include "sdk/train/backends/cpu/tensor_pool.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"
#include "sdk/train/optim/adamw.hpp"
#include "sdk/train/optim/muon.hpp"

namespace uelu::train {
namespace {

// How many positions a thread takes through the model together. With fewer, more activations stay
// in cache. With more, each position bears less of the cost of reading the weights and recording
// autograd's graph. In bf16 a thread takes twice as many, which need the same memory.
constexpr std::int64_t kPositionsAtOnce = 768;

std::int64_t SamplesAtOnce(const Workload& workload, const BackendOptions& options) {
  const std::int64_t positions = options.bf16 ? 2 * kPositionsAtOnce : kPositionsAtOnce;
  const std::int64_t nearest = (positions + workload.positions / 2) / workload.positions;
  return std::clamp<std::int64_t>(nearest, 1, workload.batch_size);
}

// Whether to keep packed copies of the weight matrices. A large model's would not stay in any
// cache, and would only triple its weights' memory.
bool PacksWeights(const Blueprint& blueprint, const BackendOptions& options) {
  constexpr std::int64_t kMostWeights = 32'000'000;
  return options.bf16 || blueprint.flat_size() <= kMostWeights;
}

Tensor ZerosOnHugePages(std::int64_t size) {
  return at::from_blob(kernels::AllocatePages(size * sizeof(float)), {size}, std::free).zero_();
}

// The fused form of AdamW's Step, on one slice of the flat tensors.
void StepAdamW(const AdamW& adamw, const Update& update, double norm, const TrainingState& state,
               Slice slice) {
  const std::vector<double> numbers = adamw.Coefficients(update.learning_rate, update.step);
  kernels::AdamWStep step{adamw.options.beta1,       adamw.options.beta2,
                          AdamW::kEpsilon,           update.Clip(norm),
                          numbers[AdamW::kStepSize], numbers[AdamW::kCorrection]};
  for (std::size_t i = 0; i < adamw.groups.size(); ++i) {
    step.keep = numbers[AdamW::kFirstKeep + i];
    for (const WeightSpec& spec : adamw.groups[i].weights) {
      const std::int64_t first = std::max(spec.offset, slice.first);
      const std::int64_t end = std::min(spec.offset + spec.count, slice.first + slice.count);
      if (first >= end) continue;
      const auto part = [first](const Tensor& flat) { return flat.data_ptr<float>() + first; };
      kernels::AdamW(step, part(state.weights), part(state.gradients[0]),
                     part(adamw.first_moments()), part(adamw.second_moments()), end - first);
    }
  }
}

// The fused form of Muon's Step. Each thread takes whole matrices, so the result is bit-identical
// however they are shared out.
void StepMuon(const Muon& muon, const Update& update, double norm, const TrainingState& state,
              Team& team) {
  const std::vector<double> numbers = muon.Coefficients(update.learning_rate, update.step);
  std::atomic<std::size_t> next = 0;
  team.Run([&](std::int64_t) {
    kernels::MuonStep step{Muon::kNewtonSchulzSteps, Muon::kLinear,       Muon::kCubic,
                           Muon::kQuintic,           Muon::kLeastNorm,    muon.momentum,
                           update.Clip(norm),        numbers[Muon::kKeep]};
    for (std::size_t i = next++; i < muon.matrices.size(); i = next++) {
      const Muon::Matrix& matrix = muon.matrices[i];
      const auto part = [&matrix](const Tensor& flat) {
        return flat.data_ptr<float>() + matrix.offset;
      };
      step.rate = numbers[Muon::kRate] * matrix.RateFactor();
      kernels::Muon(step, {part(state.weights), matrix.rows, matrix.columns},
                    part(state.gradients[0]), part(muon.momenta()));
    }
  });
}

}  // namespace

std::string CpuBackend::Describe() const {
  return absl::StrCat("tuned, ", hwy::TargetName(hwy::DispatchedTarget()));
}

std::int64_t CpuBackend::TeamSize(const Workload& workload) const {
  return std::clamp<std::int64_t>(options_.threads, 1, workload.batch_size);
}

double CpuBackend::EstimateFloats(const Workload& workload) const {
  // The weights, two moments, and two packed copies if there are any. Each thread adds its own
  // gradients and saved activations.
  const double shared_copies = PacksWeights(workload.blueprint, options_) ? 5 : 3;
  const double weights = workload.blueprint.flat_size();
  const double kept = static_cast<double>(SamplesAtOnce(workload, options_)) * workload.positions *
                      workload.blueprint.kept_per_position * (options_.bf16 ? 0.5 : 1);
  return shared_copies * weights + TeamSize(workload) * (weights + kept);
}

TrainingState CpuBackend::Start(const Workload& workload, const Optimisers& optimisers) {
  blueprint_ = &workload.blueprint;
  samples_at_once_ = SamplesAtOnce(workload, options_);
  formulas_.emplace(*blueprint_, /*threads=*/1);
  auto* make = options_.bf16 ? kernels::MakeBf16Map : kernels::MakeFloat32Map;
  if (!PacksWeights(*blueprint_, options_)) make = kernels::MakeUnpackedFloat32Map;
  for (const WeightSpec& spec : blueprint_->weights())
    maps_.push_back(spec.multiplies ? make() : nullptr);
  InstallTensorPools();
  team_.emplace(TeamSize(workload));
  // Every member would otherwise start threads of LibTorch's and oneDNN's.
  at::set_num_threads(1);
  team_->Run([](std::int64_t) { at::init_num_threads(); });

  const auto zeros = [this] { return ZerosOnHugePages(blueprint_->flat_size()); };
  return TrainingState::Allocate(optimisers, team_->size(), zeros);
}

void CpuBackend::LoadWeights(const Tensor& weights) {
  std::atomic<std::size_t> next = 0;
  team_->Run([&](std::int64_t) {
    for (std::size_t i = next++; i < maps_.size(); i = next++) {
      if (maps_[i]) maps_[i]->Load(AsMatrix(View(weights, blueprint_->weights()[i])));
    }
  });
}

Score CpuBackend::ForEachPart(std::int64_t samples, const SamplesPass& pass) {
  std::vector<Score> scores(team_->size());
  team_->Run([&](std::int64_t member) {
    const UseTensorPool pool(member);
    const Slice mine(samples, team_->size(), member);
    const std::int64_t parts = (mine.count + samples_at_once_ - 1) / samples_at_once_;
    for (std::int64_t index = 0; index < parts; ++index) {
      const Slice part(mine.count, parts, index);
      scores[member] += pass(member, mine.first + part.first, part.count);
    }
  });
  Score total;
  for (const Score& score : scores) total += score;
  return total;
}

double CpuBackend::Optimise(const Update& update, TrainingState& state) {
  std::vector<double> squares(team_->size());
  team_->Run([&](std::int64_t member) {
    const Slice mine(blueprint_->flat_size(), team_->size(), member);
    std::vector<float*> parts;
    for (const Tensor& gradient : state.gradients) {
      parts.push_back(gradient.data_ptr<float>() + mine.first);
    }
    squares[member] = kernels::GatherGradients(parts, mine.count);
  });

  const double norm = std::sqrt(std::accumulate(squares.begin(), squares.end(), 0.0));
  for (const auto& optimiser : state.optimisers) {
    if (const auto* adamw = dynamic_cast<const AdamW*>(optimiser.get())) {
      team_->Run([&](std::int64_t member) {
        StepAdamW(*adamw, update, norm, state,
                  Slice(blueprint_->flat_size(), team_->size(), member));
      });
    } else if (const auto* muon = dynamic_cast<const Muon*>(optimiser.get())) {
      StepMuon(*muon, update, norm, state, *team_);
    } else {
      update.Run(*optimiser, norm, state);
    }
  }
  return norm;
}

}  // namespace uelu::train
