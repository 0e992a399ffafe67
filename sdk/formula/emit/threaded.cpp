// Shares a kernel's pass between threads.
#include <algorithm>
#include <functional>
#include <thread>
#include <vector>

#include "sdk/formula/emit/kernel.hpp"

namespace uelu::formula {
namespace {

// One thread's rows.
struct Band {
  std::int64_t offset = 0;
  Tile tile;
  std::vector<Binding> parameters;
  std::vector<std::vector<double>> gradients;  // for each parameter
};

Band BandOf(Tile array, std::int64_t first_row, std::int64_t end_row,
            std::span<const Binding> parameters) {
  Band band{first_row * array.columns, {end_row - first_row, array.columns}, {}, {}};
  for (Binding binding : parameters) {
    std::vector<double>& gradients = band.gradients.emplace_back();
    if (binding.gradients != nullptr) {
      gradients.resize(binding.varies == Varies::kByColumn ? array.columns : 1);
      binding.gradients = gradients.data();
    }
    band.parameters.push_back(binding);
  }
  return band;
}

std::vector<Band> RunBands(int threads, Tile array, std::span<const Binding> parameters,
                           const std::function<void(const Band&)>& run) {
  const std::int64_t count = std::max<std::int64_t>(1, std::min<std::int64_t>(threads, array.rows));
  std::vector<Band> bands;
  bands.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    bands.push_back(
        BandOf(array, array.rows * i / count, array.rows * (i + 1) / count, parameters));
  }
  std::vector<std::jthread> others;
  for (std::int64_t i = 1; i < count; ++i) others.emplace_back(run, std::cref(bands[i]));
  run(bands[0]);
  others.clear();
  return bands;
}

}  // namespace

void Forward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
             Inputs<const float> inputs, float* y) {
  if (threads == 1) return kernel.Forward(array, parameters, inputs, y);
  RunBands(threads, array, parameters, [&](const Band& band) {
    kernel.Forward(band.tile, band.parameters, inputs.From(band.offset), y + band.offset);
  });
}

void Backward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
              Inputs<const float> inputs, const float* dy, Inputs<float> gradients) {
  if (threads == 1) return kernel.Backward(array, parameters, inputs, dy, gradients);
  const auto run = [&](const Band& band) {
    kernel.Backward(band.tile, band.parameters, inputs.From(band.offset), dy + band.offset,
                    gradients.From(band.offset));
  };
  for (const Band& band : RunBands(threads, array, parameters, run)) {
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      for (std::size_t i = 0; i < band.gradients[p].size(); ++i) {
        parameters[p].gradients[i] += band.gradients[p][i];
      }
    }
  }
}

}  // namespace uelu::formula
