// The results of one arm's tuning runs so far, and the Bowl that fits them near their minimum.
#ifndef UELU_SDK_STATISTICS_SURVEY_HPP_
#define UELU_SDK_STATISTICS_SURVEY_HPP_

#include <cstddef>
#include <map>
#include <optional>
#include <vector>

#include "sdk/statistics/bowl.hpp"
#include "sdk/statistics/lattice.hpp"
#include "sdk/statistics/outcome.hpp"

namespace uelu::statistics {

// How a tuning run ended.
struct Observation {
  Health health = Health::kStable;
  double loss = 0;      // the tuning score, negated if more is better; unused if the run diverged
  double deciding = 0;  // the metric that decides the comparison, which only gives the units
};

// A Bowl around some points of the lattice, each of which is the origin of one of its regions.
struct LocalFit {
  const Lattice* lattice;
  std::vector<Point> centres;
  std::vector<Region> regions;
  Bowl bowl;

  // Empty if the point is in none of the regions.
  std::optional<Place> PlaceOf(const Point& point) const;
  Point PointAt(const Place& place) const;
};

class Survey {
 public:
  // `lattice` must outlive it.
  explicit Survey(const Lattice& lattice) : lattice_(lattice) {}

  void Add(const Point& point, std::size_t seed, const Observation& observation);

  bool Has(const Point& point) const { return runs_.contains(point); }
  // Whether the point has a run that diverged or was unstable. Such a point is called broken.
  bool HasBroken(const Point& point) const;
  // Whether the point has a run that did not diverge.
  bool HasScore(const Point& point) const;
  std::size_t size() const { return runs_.size(); }
  std::vector<Point> Points() const;

  // Whether there are several points, and all have the same mean loss apart from rounding.
  bool AllScoreAlike() const;

  // Of two points that have been tried, the better has the smaller share of diverged runs, then of
  // unstable ones, and then a mean loss that is lower by more than rounding.
  bool IsBetter(const Point& point, const Point& other) const;

  // Fits a Bowl around those centres, which must have been tried and must not be broken. The loss
  // is not quadratic far from its minimum. So the fit goes beyond a centre's neighbours only where
  // the loss has risen too little to show above the noise. See Bowl for `more`.
  LocalFit FitAround(const std::vector<Point>& centres, const Residuals& more) const;

  // The untried place one step past `end`, which is one end of a region along `dimension`. Empty
  // unless the fit would grow to include that place once it had been tried.
  std::optional<Place> NextStep(const LocalFit& fit, std::size_t region, std::size_t dimension,
                                double end) const;

  // The factor that converts the tuning loss into the deciding metric's units. It is the ratio of
  // their standard deviations over the runs within the fit.
  double UnitsOfLoss(const LocalFit& fit) const;

 private:
  double MeanLoss(const Point& point) const;
  double OffsetOf(std::size_t seed) const;
  Extent ExtentAround(const Point& centre, std::size_t dimension, double noise) const;
  LocalFit FitWithin(const std::vector<Point>& centres, double noise, const Residuals& more) const;

  const Lattice& lattice_;
  std::map<Point, std::map<std::size_t, Observation>> runs_;  // by point, and then by seed
};

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_SURVEY_HPP_
