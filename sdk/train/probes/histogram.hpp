// Where the activation's inputs fall, at each site.
#ifndef UELU_SDK_TRAIN_PROBES_HISTOGRAM_HPP_
#define UELU_SDK_TRAIN_PROBES_HISTOGRAM_HPP_

#include <cstdint>
#include <mutex>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/train/learners/learner.hpp"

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
  struct SiteHistogram {
    RegionEdges edges;
    InputCounts counts;
  };

  bool has_regions_;
  std::mutex mutex_;
  std::vector<SiteHistogram> sites_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_HISTOGRAM_HPP_
