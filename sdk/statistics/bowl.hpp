// The tuner's response surface: a quadratic, called the bowl, that is fitted to noisy losses near
// their minimum. It also estimates how far that minimum can be trusted.
#ifndef UELU_SDK_STATISTICS_BOWL_HPP_
#define UELU_SDK_STATISTICS_BOWL_HPP_

#include <cstddef>
#include <vector>

#include "sdk/statistics/least_squares.hpp"

namespace uelu::statistics {

// The positions that one coordinate may take.
struct Extent {
  Vector positions;            // ascending
  bool is_continuous = false;  // whether it may also lie between them
};

// The box over which one quadratic is fitted: an Extent for each coordinate. It includes the
// origin.
using Region = std::vector<Extent>;

struct Place {
  std::size_t region = 0;
  Vector position{};
};

struct Measurement {
  Place place;
  std::size_t seed = 0;  // counted from 0
  double loss = 0;
};

// A residual sum of squares, from which to estimate the noise of one run.
struct Residuals {
  double squares = 0;
  std::size_t degrees_of_freedom = 0;
};

// Each region has its own quadratic. A shrunken cubic term along each coordinate allows for skew,
// since the loss rises faster towards divergence than away from it. The regions share one noise
// variance, and a fixed effect for each seed. So a shift that a seed gives to all its runs does not
// count as noise.
class Bowl {
 public:
  // The fewest degrees of freedom from which the noise is known well enough to rely on.
  static constexpr std::size_t kEnoughFreedom = 3;

  // If the fit has fewer degrees of freedom than that, its residuals are pooled with `more`.
  Bowl(std::vector<Region> regions, const std::vector<Measurement>& measurements,
       const Residuals& more = {});

  // The standard deviation of one run's loss. It is inflated if there are few residuals, and is 0
  // if there are none.
  double noise() const { return noise_; }
  bool KnowsItsNoise() const { return fit_.degrees_of_freedom() >= kEnoughFreedom; }

  double LossAt(const Place& place) const;
  Place Bottom() const { return BottomOf(fit_.coefficients()); }

  // A choice's regret is how far its true loss lies above the true minimum. This returns the root
  // mean square of the regret, over draws from the posterior of the fit's coefficients.
  double Regret(const Place& choice) const;

  // The indices of the `count` options whose runs, all on one new seed, would say most about that
  // regret. It always takes the first option, and prefers earlier ones on a tie.
  std::vector<std::size_t> MostTelling(const Place& choice, const std::vector<Place>& options,
                                       std::size_t count) const;

 private:
  // A normal prior around 0 for one coefficient, with its deviation in units of the noise.
  struct Prior {
    std::size_t term;
    double sd;
  };

  struct Draw {
    Vector coefficients;
    Place bottom;
  };

  std::size_t TermsOfRegion() const;
  Vector Features(const Place& place, std::size_t seed = 0) const;
  LeastSquares Fit(const std::vector<Measurement>& measurements,
                   const std::vector<Prior>& priors) const;
  std::vector<Prior> Priors(bool is_first_fit) const;
  Place BottomOf(const Vector& coefficients) const;
  const std::vector<Draw>& Draws() const;

  std::vector<Region> regions_;
  std::size_t seeds_;
  LeastSquares fit_;
  double noise_ = 0;
  mutable std::vector<Draw> draws_;  // made when they are first needed
};

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_BOWL_HPP_
