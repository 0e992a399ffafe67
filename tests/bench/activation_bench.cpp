// Each shipped activation's forward plus backward pass on one thread, by the scope of its
// parameters and the size of the array. `element` is the CPU time for one element.
#include <benchmark/benchmark.h>
#include <hwy/aligned_allocator.h>

#include <random>
#include <string>
#include <vector>

#include "sdk/formula/kernel.hpp"
#include "tests/plugins/activations/shipped.hpp"

namespace uelu::formula {
namespace {

constexpr std::int64_t kColumns = 512;

void ForwardAndBackward(benchmark::State& state, const Formula& formula, std::int64_t rows,
                        Varies varies) {
  const Tile tile{rows, kColumns};
  const std::size_t size = rows * kColumns;
  hwy::AlignedVector<float> z(size), y(size), dy(size, 1), dz(size);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same inputs every time
  for (float& value : z) value = std::normal_distribution<float>()(random);

  std::vector<std::vector<float>> values;
  std::vector<double> gradients(std::max(rows, kColumns));
  std::vector<Binding> bindings;
  for (const Parameter& parameter : formula.parameters) {
    values.emplace_back(gradients.size(), parameter.value);
    bindings.push_back({values.back().data(), varies, gradients.data()});
  }
  const Kernel kernel(formula);
  for ([[maybe_unused]] auto _ : state) {
    kernel.Forward(tile, bindings, z.data(), y.data());
    kernel.Backward(tile, bindings, z.data(), dy.data(), dz.data());
  }
  state.counters["element"] = benchmark::Counter(
      size, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert);
}

void Register(const Activation& activation) {
  const auto add = [&](const std::string& variant, std::int64_t rows, Varies varies) {
    benchmark::RegisterBenchmark(variant + "/" + activation.name, ForwardAndBackward,
                                 activation.formula, rows, varies);
  };
  add("cached", 64, Varies::kNever);
  add("4M", 8192, Varies::kNever);
  if (activation.formula.parameters.empty()) return;
  add("by_column", 64, Varies::kByColumn);
  add("by_row", 64, Varies::kByRow);
}

}  // namespace
}  // namespace uelu::formula

int main(int argc, char** argv) {
  for (const std::string& name : uelu::testing::ShippedActivationNames()) {
    uelu::formula::Register(uelu::testing::ShippedActivation(name));
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
