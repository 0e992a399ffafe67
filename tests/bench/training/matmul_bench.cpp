// A linear layer's three products on one thread: ours, LibTorch's BLAS, and oneDNN's.
#include <ATen/Parallel.h>
#include <ATen/ops/mm.h>
#include <ATen/ops/randn.h>
#include <benchmark/benchmark.h>
#include <oneapi/dnnl/dnnl.h>

#include "sdk/train/backends/cpu/kernels/linear_map.hpp"
#include "sdk/train/backends/cpu/tensors.hpp"

namespace uelu::train {
namespace {

using at::Tensor;

struct Operands {
  explicit Operands(benchmark::State& state)
      : rows(state.range(0)), inputs(state.range(1)), outputs(state.range(2)) {
    at::set_num_threads(1);
    state.counters["FLOP"] = {6.0 * static_cast<double>(rows * inputs * outputs),
                              benchmark::Counter::kIsIterationInvariantRate};
  }

  std::int64_t rows, inputs, outputs;
  Tensor x = at::randn({rows, inputs}), dx = x.clone();
  Tensor w = at::randn({outputs, inputs}), dw = w.clone();
  Tensor y = at::randn({rows, outputs}), dy = y.clone();
};

void TimeMap(benchmark::State& state, kernels::LinearMap& map, at::ScalarType type = at::kFloat) {
  Operands o(state);
  for (Tensor* activations : {&o.x, &o.dx, &o.y, &o.dy}) *activations = activations->to(type);
  map.Load(AsMatrix(o.w));
  while (state.KeepRunning()) {
    map.Forward(AsAnyMatrix(o.x), nullptr, AsAnyMatrix(o.y));
    map.Backward(AsAnyMatrix(o.x), AsAnyMatrix(o.dy), AsAnyMatrix(o.dx), AsMatrix(o.dw));
  }
}

void Ours(benchmark::State& state) { TimeMap(state, *kernels::MakeFloat32Map()); }

void OursBf16(benchmark::State& state) {
  TimeMap(state, *kernels::MakePairedBf16Map(), at::kBFloat16);
}

void OneDnnBf16(benchmark::State& state) {
  if (!kernels::CpuHasBf16()) return state.SkipWithMessage("this CPU has no bf16 instructions");
  TimeMap(state, *kernels::MakeOneDnnBf16Map(), at::kBFloat16);
}

void Blas(benchmark::State& state) {
  Operands o(state);
  while (state.KeepRunning()) {
    at::mm_out(o.y, o.x, o.w.t());
    at::mm_out(o.dx, o.dy, o.w);
    o.dw.addmm_(o.dy.t(), o.x);
  }
}

void OneDnn(benchmark::State& state) {
  const Operands o(state);
  const auto product = [](char a_order, char b_order, const Tensor& a, const Tensor& b, float keep,
                          const Tensor& c) {
    dnnl_sgemm(a_order, b_order, c.size(0), c.size(1), a.numel() / c.size(0), 1, AsMatrix(a).data,
               a.size(1), AsMatrix(b).data, b.size(1), keep, AsMatrix(c).data, c.size(1));
  };
  while (state.KeepRunning()) {
    product('N', 'T', o.x, o.w, 0, o.y);
    product('N', 'N', o.dy, o.w, 0, o.dx);
    product('T', 'N', o.dy, o.x, 1, o.dw);
  }
}

// Rows, inputs and outputs, as a thread meets them in the study's models.
void Shapes(benchmark::Benchmark* benchmark) {
  benchmark->Args({2304, 64, 96})
      ->Args({768, 128, 512})
      ->Args({768, 512, 128})
      ->Args({780, 192, 576});
  benchmark->Args({768, 384, 1536})->Args({768, 1536, 384})->Args({256, 256, 8000});
}

BENCHMARK(Ours)->Apply(Shapes);
BENCHMARK(Blas)->Apply(Shapes);
BENCHMARK(OneDnn)->Apply(Shapes);
BENCHMARK(OursBf16)->Apply(Shapes);
BENCHMARK(OneDnnBf16)->Apply(Shapes);

}  // namespace
}  // namespace uelu::train

BENCHMARK_MAIN();
