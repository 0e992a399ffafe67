// Where the activation's inputs fall, at each site.
#ifndef UELU_SDK_TRAIN_PROBES_HISTOGRAM_HPP_
#define UELU_SDK_TRAIN_PROBES_HISTOGRAM_HPP_

#include <mutex>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/train/learners/learner.hpp"

namespace uelu::train {

// Counts the preactivations of every pass that is given its observer().
class Histogram {
 public:
  explicit Histogram(const Learner& learner);

  Observer observer();

  // The closed, transition and open fractions over all the sites of the MLP's formula. Empty if
  // that formula declares no regions.
  Row PooledRegions() const;
  // Records each site's histogram, and its regions if its formula declares them.
  void RecordSites(const Host& host) const;

 private:
  struct SiteHistogram {
    const FormulaSlot& slot;
    std::size_t number;
    RegionEdges edges{};
    InputCounts counts{};
  };

  std::mutex mutex_;
  std::vector<SiteHistogram> sites_;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_PROBES_HISTOGRAM_HPP_
