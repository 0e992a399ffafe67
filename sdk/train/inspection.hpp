// What the activation does inside a model: its parameters, and where its inputs fall.
#ifndef UELU_SDK_TRAIN_INSPECTION_HPP_
#define UELU_SDK_TRAIN_INSPECTION_HPP_

#include <array>
#include <cstdint>
#include <mutex>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/train/learner.hpp"

namespace uelu::train {

// `trainable_NAME`: each trainable parameter's mean over its sites and channels.
Row TrainedParameters(const Learner& learner);

// The rows of UELU_TABLE_PARAMETERS for one step.
std::vector<Row> ParameterRows(const Learner& learner, std::int64_t step);

// Counts the preactivations that it is shown.
class Census {
 public:
  explicit Census(const Learner& learner);

  Observer observer();

  // The three fractions over all sites, and the rows of UELU_TABLE_REGIONS. Empty without regions.
  Row PooledRegions() const;
  std::vector<Row> RegionRows() const;
  std::vector<Row> HistogramRows() const;

 private:
  // Equal bins over [-kReach, kReach), and one on each side for the rest.
  static constexpr int kReach = 5;
  static constexpr int kBinsPerUnit = 8;
  static constexpr int kBins = 2 * kReach * kBinsPerUnit + 2;

  struct Counts {
    std::int64_t all = 0;
    std::int64_t closed = 0;
    std::int64_t open = 0;
    std::array<std::int64_t, kBins> bins{};

    void operator+=(const Counts& other);
    Row Regions() const;
  };
  struct SiteCensus {
    std::vector<float> closed_below;  // for each channel
    std::vector<float> open_above;
    Counts counts;
  };

  void Count(SiteCensus& site, const Tensor& z);

  bool has_regions_;
  std::mutex mutex_;
  std::vector<SiteCensus> sites_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_INSPECTION_HPP_
