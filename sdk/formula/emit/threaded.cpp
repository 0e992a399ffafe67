// Shares a kernel's pass between threads.
#include <algorithm>
#include <functional>
#include <thread>
#include <vector>

#include "sdk/formula/emit/kernel.hpp"

namespace uelu::formula {
namespace {

// Calls run(band, its tile, its offset) for each band of whole rows, each on its own thread.
void ForEachBand(int threads, Tile array,
                 const std::function<void(std::int64_t, Tile, std::int64_t)>& run) {
  const std::int64_t bands = std::max<std::int64_t>(1, std::min<std::int64_t>(threads, array.rows));
  const auto run_band = [&](std::int64_t band) {
    const std::int64_t first = array.rows * band / bands;
    run(band, {array.rows * (band + 1) / bands - first, array.columns}, first * array.columns);
  };
  std::vector<std::jthread> others;
  for (std::int64_t band = 1; band < bands; ++band) others.emplace_back(run_band, band);
  run_band(0);
}

}  // namespace

void Forward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
             Inputs<const float> inputs, float* y) {
  ForEachBand(threads, array, [&](std::int64_t /*band*/, Tile tile, std::int64_t offset) {
    kernel.Forward(tile, parameters, inputs.From(offset), y + offset);
  });
}

void Backward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
              Inputs<const float> inputs, const float* dy, Inputs<float> gradients) {
  if (threads == 1) return kernel.Backward(array, parameters, inputs, dy, gradients);
  const std::size_t count = parameters.size();
  std::vector<std::vector<double>> sums(threads * count);  // each band's own, for each parameter
  ForEachBand(threads, array, [&](std::int64_t band, Tile tile, std::int64_t offset) {
    std::vector<Binding> own(parameters.begin(), parameters.end());
    for (std::size_t i = 0; i < count; ++i) {
      if (own[i].gradients == nullptr) continue;
      sums[band * count + i].resize(own[i].varies == Varies::kByColumn ? array.columns : 1);
      own[i].gradients = sums[band * count + i].data();
    }
    kernel.Backward(tile, own, inputs.From(offset), dy + offset, gradients.From(offset));
  });
  for (std::size_t i = 0; i < sums.size(); ++i) {
    double* total = parameters[i % count].gradients;
    std::transform(sums[i].begin(), sums[i].end(), total, total, std::plus());
  }
}

}  // namespace uelu::formula
