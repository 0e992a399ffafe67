// Where the activation's inputs fall, at each site.
#ifndef UELU_SDK_TRAIN_HISTOGRAM_HPP_
#define UELU_SDK_TRAIN_HISTOGRAM_HPP_

#include <array>
#include <cstdint>
#include <mutex>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/train/learner.hpp"

namespace uelu::train {

// Counts the preactivations that it is shown.
class Histogram {
 public:
  explicit Histogram(const Learner& learner);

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
  struct SiteHistogram {
    std::vector<float> closed_below;  // for each channel
    std::vector<float> open_above;
    Counts counts;
  };

  void Count(SiteHistogram& site, const Tensor& z);

  bool has_regions_;
  std::mutex mutex_;
  std::vector<SiteHistogram> sites_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_HISTOGRAM_HPP_
