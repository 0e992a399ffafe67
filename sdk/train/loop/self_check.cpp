#include "sdk/train/loop/self_check.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/stack.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace uelu::train {
namespace {

// What was measured, by name, on the CPU.
using Trace = std::vector<std::pair<std::string, Tensor>>;

// A matrix of zeros, such as an output projection under fan-in initialisation, passes no gradient
// back, and so would hide any fault in the backward kernels of the layers before it.
void FillMatricesOfZeros(const Learner& learner) {
  for (const WeightSpec& spec : learner.blueprint().weights()) {
    const Tensor weight = View(learner.state().weights, spec);
    if (spec.shape.size() < 2 || spec.count == 0 || weight.cpu().any().item<bool>()) continue;
    const double deviation =
        std::sqrt(static_cast<double>(spec.shape[0]) / static_cast<double>(spec.count));
    const Tensor values = at::empty(spec.shape);
    const Random random = Random(0)[spec.name];
    for (std::int64_t i = 0; i < spec.count; ++i)
      values.data_ptr<float>()[i] = static_cast<float>(deviation * random[i].Normal());
    weight.copy_(values);
  }
}

// Each step fills its batch by repeating a different quarter of the check's batch, so that the
// steps' gradients differ. The repeats are rotated, so that a kernel that reads the wrong row
// seldom finds the same sample there.
Batch BatchOfStep(const SelfCheck& check, std::int64_t step) {
  // Among fewer samples, one input that lies on a kink would weigh too much.
  constexpr std::int64_t kFewest = 4;
  const std::int64_t available = check.batch.inputs.size(0);
  const std::int64_t distinct = std::max(available / 4, std::min(available, kFewest));
  const std::int64_t first = step * (distinct + 1);
  const Tensor chosen = at::empty({check.samples}, at::kLong);
  for (std::int64_t i = 0; i < check.samples; ++i) {
    const int rotation = std::popcount(static_cast<std::uint64_t>(i / distinct));
    chosen.data_ptr<std::int64_t>()[i] = (first + (i + rotation) % distinct) % available;
  }
  return {check.batch.inputs.index_select(0, chosen), check.batch.targets.index_select(0, chosen)};
}

// Trains for a few steps. The learning rate is so low that rounding cannot make two back ends drift
// apart. The batch, the learning rate and the scheduled parameters differ in each step, which
// exposes a CUDA graph that captured one of them as a constant.
Trace TraceOf(Learner& learner, const SelfCheck& check) {
  constexpr std::int64_t kSteps = 6;
  constexpr double kLowRate = 1e-6;
  const auto batch_of = [&check](std::int64_t step) { return BatchOfStep(check, step); };
  FillMatricesOfZeros(learner);
  const TrainingState& state = learner.state();
  const Tensor first = state.weights.cpu().clone();
  Trace trace = {{"the first loss", at::full({1}, learner.Differentiate(batch_of(1)).MeanLoss())}};
  const Tensor gradient = at::stack(state.gradients).cpu().sum(0);
  // A gradient that should be 0 consists of rounding errors alone. Each one therefore gets an extra
  // element, 1% of the whole gradient's norm, which puts a floor under its tolerance.
  const Tensor floor = gradient.norm().mul(0.01).view({1});
  for (const WeightSpec& spec : learner.blueprint().weights())
    trace.emplace_back("the gradient of " + spec.name,
                       at::cat({View(gradient, spec).flatten(), floor}));
  learner.Step(kLowRate);

  const auto note = [&trace](const std::vector<StepResult>& results) {
    for (const StepResult& result : results) {
      trace.emplace_back(absl::StrCat("the loss of step ", result.step),
                         at::full({1}, result.score.MeanLoss()));
      trace.emplace_back(absl::StrCat("the gradient's norm in step ", result.step),
                         at::full({1}, result.gradient.norm));
    }
  };
  for (std::int64_t step = 2; step <= kSteps; ++step) {
    learner.Schedule(step, kSteps);
    note(learner.Train(batch_of(step), kLowRate * static_cast<double>(step)));
  }
  note(learner.Await());
  if (const std::string cause = learner.backend().CaptureFailure(); !cause.empty())
    throw std::runtime_error(cause);
  const Tensor update = state.weights.cpu().sub(first);
  for (const auto& optimiser : state.optimisers) {
    for (const auto& [key, flat] : optimiser->state)
      trace.emplace_back("the optimiser's state " + key, flat.cpu().clone());
    // The update is compared only along the momentum, the optimiser's first tensor of state,
    // because rounding affects it least in that direction.
    const Tensor direction = optimiser->state.empty() ? gradient : optimiser->state.begin()->second;
    trace.emplace_back("the update", update.dot(direction.cpu()));
  }
  trace.emplace_back("the evaluation loss",
                     at::full({1}, learner.Evaluate(batch_of(0), {}).MeanLoss()));
  return trace;
}

}  // namespace

std::string SelfCheck::FaultOf(const std::string& kernels) const try {
  const Trace expected = TraceOf(*make_learner("plain"), *this);
  Trace actual;
  try {
    actual = TraceOf(*make_learner(kernels), *this);
  } catch (const c10::OutOfMemoryError&) {
    throw;
  } catch (const c10::Error& error) {
    return error.what_without_backtrace();
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  bool has_small_errors = false;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const auto& [name, right] = expected[i];
    const auto size = right.norm().item<double>();
    if (!std::isfinite(size)) break;  // the run itself will report the divergence
    if (i >= actual.size() || actual[i].first != name) return name + " is missing";
    const auto error = actual[i].second.sub(right).norm().item<double>();
    if (error <= tolerance * size) continue;
    // A few units on the other side of a jump cannot explain an error as large as the value itself.
    if (around_jumps.empty() || !(error < size))
      return absl::StrCat(name, " is off by ", error, " in ", size);
    has_small_errors = true;
  }
  if (!has_small_errors) return "";
  for (const SelfCheck& check : around_jumps) {
    if (std::string fault = check.FaultOf(kernels); !fault.empty()) return fault;
  }
  return "";
} catch (const c10::OutOfMemoryError&) {
  // The run may still fit: one that only scores a checkpoint needs far less than these steps do.
  if (samples == 1) throw;
  SelfCheck smaller = *this;
  smaller.samples /= 2;
  return smaller.FaultOf(kernels);
}

std::string SelfCheck::ChooseKernels(std::string wanted, const Host& host) const {
  std::vector<std::string> faults;
  while (wanted != "plain") {
    std::string fault;
    try {
      fault = FaultOf(wanted);
    } catch (const c10::OutOfMemoryError&) {
      throw;
    } catch (const c10::Error&) {
      if (faults.empty()) throw;
      // After an illegal address, CUDA refuses everything that this process asks.
      throw std::runtime_error(faults.back() +
                               ". That left the GPU unusable; run again with --set kernels=plain");
    }
    if (fault.empty()) break;
    faults.push_back(absl::StrCat("kernels = \"", wanted, "\" failed its check: ", fault));
    wanted = wanted == "tuned" ? "eager" : "plain";
    host.Notice(absl::StrCat(faults.back(), "; trying \"", wanted, "\""));
  }
  host.RecordFact("self_check", faults.empty() ? "passed" : absl::StrJoin(faults, "; "));
  return wanted;
}

}  // namespace uelu::train
