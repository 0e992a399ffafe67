#include "sdk/formula/threaded.hpp"

#include <algorithm>
#include <functional>
#include <thread>
#include <vector>

namespace uelu::formula {
namespace {

// One thread's rows.
struct Share {
  std::int64_t offset = 0;
  Tile tile;
  std::vector<Binding> parameters;
  std::vector<std::vector<double>> gradients;  // of the parameters that all threads touch
};

Share ShareOf(Tile array, std::int64_t first_row, std::int64_t end_row,
              std::span<const Binding> parameters) {
  Share share{first_row * array.columns, {end_row - first_row, array.columns}, {}, {}};
  for (Binding binding : parameters) {
    std::vector<double>& gradients = share.gradients.emplace_back();
    if (binding.varies == Varies::kByRow) {
      binding.values += first_row;
      if (binding.gradients != nullptr) binding.gradients += first_row;
    } else if (binding.gradients != nullptr) {
      gradients.resize(binding.varies == Varies::kByColumn ? array.columns : 1);
      binding.gradients = gradients.data();
    }
    share.parameters.push_back(binding);
  }
  return share;
}

std::vector<Share> RunShares(int threads, Tile array, std::span<const Binding> parameters,
                             const std::function<void(const Share&)>& run) {
  const std::int64_t count = std::max<std::int64_t>(1, std::min<std::int64_t>(threads, array.rows));
  std::vector<Share> shares;
  shares.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) {
    shares.push_back(
        ShareOf(array, array.rows * i / count, array.rows * (i + 1) / count, parameters));
  }
  std::vector<std::jthread> others;
  for (std::int64_t i = 1; i < count; ++i) others.emplace_back(run, std::cref(shares[i]));
  run(shares[0]);
  others.clear();
  return shares;
}

}  // namespace

void Forward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
             const float* z, float* y) {
  RunShares(threads, array, parameters, [&](const Share& share) {
    kernel.Forward(share.tile, share.parameters, z + share.offset, y + share.offset);
  });
}

void Backward(const Kernel& kernel, int threads, Tile array, std::span<const Binding> parameters,
              const float* z, const float* dy, float* dz) {
  const auto run = [&](const Share& share) {
    kernel.Backward(share.tile, share.parameters, z + share.offset, dy + share.offset,
                    dz + share.offset);
  };
  for (const Share& share : RunShares(threads, array, parameters, run)) {
    for (std::size_t p = 0; p < parameters.size(); ++p) {
      for (std::size_t i = 0; i < share.gradients[p].size(); ++i) {
        parameters[p].gradients[i] += share.gradients[p][i];
      }
    }
  }
}

}  // namespace uelu::formula
