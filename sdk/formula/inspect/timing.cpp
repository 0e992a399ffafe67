#include "sdk/formula/inspect/timing.hpp"

#include <hwy/aligned_allocator.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <random>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/formula/graph/operations.hpp"

namespace uelu::formula {
namespace {

// A timed sample repeats its pass over this many elements, so that it lasts many clock ticks.
constexpr std::int64_t kElementsPerSample = std::int64_t{1} << 21;

// One thread's CPU time leaves out the other programs that share its core.
double Nanoseconds(const TimingOptions& options) {
  timespec now{};
  clock_gettime(options.threads == 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC, &now);
  return 1e9 * static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec);
}

// `samples` must not be empty.
Quartiles QuartilesOf(std::vector<double> samples) {
  std::ranges::sort(samples);
  const auto at = [&](double share) {
    const double rank = share * static_cast<double>(samples.size() - 1);
    return std::lerp(samples[std::floor(rank)], samples[std::ceil(rank)], rank - std::floor(rank));
  };
  return {at(0.25), at(0.5), at(0.75)};
}

struct Arrays {
  explicit Arrays(std::size_t size) : z(size), u(size), y(size), dy(size), dz(size), du(size) {
    std::mt19937 random(size);
    std::normal_distribution<float> normal;
    std::ranges::generate(z, [&] { return normal(random); });
    std::ranges::generate(u, [&] { return normal(random); });
    std::ranges::reverse_copy(z, dy.begin());
  }

  hwy::AlignedVector<float> z, u, y, dy, dz, du;
};

class TimedKernel {
 public:
  TimedKernel(const Formula& formula, const TimingOptions& options)
      : kernel_(formula), gated_(IsGated(formula)), options_(options) {
    for (const Parameter& parameter : formula.parameters) {
      const bool trainable = parameter.kind == UELU_PARAMETER_TRAINABLE;
      const bool by_channel = trainable && parameter.scope == UELU_SCOPE_CHANNEL;
      bindings_.push_back({values_.emplace_back(kTimingColumns, parameter.value).data(),
                           by_channel ? Varies::kByColumn : Varies::kNever,
                           trainable ? gradients_.emplace_back(kTimingColumns).data() : nullptr});
    }
  }
  TimedKernel(TimedKernel&&) = default;  // a copy's bindings would point into the original

  void TakeSample(Arrays& a) {
    const Tile tile{options_.elements / kTimingColumns, kTimingColumns};
    const int threads = static_cast<int>(options_.threads);
    forward_.push_back(Time([&] {
      Forward(kernel_, threads, tile, bindings_, {a.z.data(), gated_ ? a.u.data() : nullptr},
              a.y.data());
    }));
    backward_.push_back(Time([&] {
      Backward(kernel_, threads, tile, bindings_, {a.z.data(), gated_ ? a.u.data() : nullptr},
               a.dy.data(), {a.dz.data(), a.du.data()});
    }));
    total_.push_back(forward_.back() + backward_.back());
  }

  Cost Summary() const {
    return {QuartilesOf(forward_), QuartilesOf(backward_), QuartilesOf(total_)};
  }

 private:
  template <typename Pass>
  double Time(const Pass& pass) const {
    const std::int64_t passes = std::max<std::int64_t>(1, kElementsPerSample / options_.elements);
    const double start = Nanoseconds(options_);
    for (std::int64_t i = 0; i < passes; ++i) pass();
    return (Nanoseconds(options_) - start) / static_cast<double>(passes * options_.elements);
  }

  Kernel kernel_;
  bool gated_;
  TimingOptions options_;
  std::vector<std::vector<float>> values_;
  std::vector<std::vector<double>> gradients_;
  std::vector<Binding> bindings_;
  std::vector<double> forward_, backward_, total_;
};

}  // namespace

std::vector<Cost> TimeKernels(std::span<const Formula> formulas, const TimingOptions& options) {
  Arrays arrays(options.elements);
  std::vector<TimedKernel> kernels;
  kernels.reserve(formulas.size());
  for (const Formula& formula : formulas) kernels.emplace_back(formula, options);
  for (std::int64_t repeat = 0; repeat < options.repeats; ++repeat) {
    for (TimedKernel& kernel : kernels) kernel.TakeSample(arrays);
  }
  std::vector<Cost> costs(kernels.size());
  std::ranges::transform(kernels, costs.begin(), &TimedKernel::Summary);
  return costs;
}

std::string InstructionSet() {
  const std::int64_t best = hwy::SupportedAndGeneratedTargets().front();
  return best == HWY_AVX3 ? "AVX-512" : hwy::TargetName(best);
}

}  // namespace uelu::formula
