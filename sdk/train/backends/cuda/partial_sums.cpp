#include "sdk/train/backends/cuda/partial_sums.hpp"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/zeros.h>

namespace uelu::cuda {

PartialSums::PartialSums(const train::Blueprint& blueprint, c10::Device device) {
  std::vector<Tensor> places = {at::zeros({2}, at::kLong)};
  std::vector<train::Weight> vectors;
  for (std::size_t i = 0; i < blueprint.weights().size(); ++i) {
    const train::WeightSpec& spec = blueprint.weights()[i];
    if (spec.shape.size() > 1) continue;
    vectors.push_back(train::Weight{i});
    places.push_back(at::arange(spec.offset, spec.offset + spec.count, at::kLong));
  }
  places_ = at::cat(places).to(device);
  sums_ = at::zeros({kMostSummingBlocks, places_.numel()}, device);
  std::int64_t column = places.front().numel();
  for (const train::Weight weight : vectors) {
    parts_[weight] = sums_.narrow(1, column, blueprint[weight].count);
    column += blueprint[weight].count;
  }
}

void PartialSums::Gather(const Program& program, const Tensor& readings,
                         const Tensor& gradient) const {
  const Shape shape{sums_.size(0), sums_.size(1)};
  program("gather", Grid{shape, (shape.columns + kLanes - 1) / kLanes},
          GatherArguments{
              .sums = sums_, .places = places_, .readings = readings, .gradient = gradient});
}

}  // namespace uelu::cuda
