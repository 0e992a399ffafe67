// What a difference from the baseline is worth in compute, read off the baseline's curve of its
// deciding metric against the length of training.
#ifndef UELU_SDK_STATISTICS_WORTH_HPP_
#define UELU_SDK_STATISTICS_WORTH_HPP_

#include <optional>
#include <span>
#include <vector>

#include "sdk/statistics/student.hpp"

namespace uelu::statistics {

// One of the baseline's runs.
struct LengthScore {
  double length = 1;  // as a fraction of the length at which the arms are compared
  double score = 0;   // signed so that more is better
};

// A number with an interval around it.
struct Estimate {
  double value = 0;
  Interval interval{};
};

// The power laws that fit the baseline's runs:
//
//   score = a level for each seed + slope * (1 - length^-exponent) / exponent.
//
// A few short runs seldom settle the exponent, and a straight line in log length (an exponent of 0)
// would overstate the slope at the longest. So this keeps every exponent from 0 to 1, and every
// slope, that the runs do not reject at the 5% level.
class LengthCurve {
 public:
  // Each vector has the runs of one seed. Empty unless two seeds have two lengths or more.
  static std::optional<LengthCurve> Fit(std::span<const std::vector<LengthScore>> seeds);

  // Whether the score rises with length on every curve that fits.
  bool Improves() const;

  // The steps that an arm needs to reach the baseline's score, divided by the baseline's steps. It
  // assumes that the arm leads by `lead`, and that its curve is the baseline's shifted in log
  // length. Each end of the lead's interval is read off the curve that puts it farthest out, so the
  // result excludes 1 exactly where the lead excludes 0. Empty if the curve does not improve, or if
  // an end lies more than a factor of two beyond the lengths that were run.
  std::optional<Estimate> ComputeRatio(const Estimate& lead) const;

 private:
  struct PowerLaw {
    double exponent;
    Estimate slope;  // in log length, at a length of 1
  };

  std::vector<PowerLaw> laws_;  // by ascending exponent
  Interval log_lengths_;        // of the shortest run and the longest
};

// The product of two positive estimates whose errors are independent.
Estimate Product(const Estimate& a, const Estimate& b);

}  // namespace uelu::statistics

#endif  // UELU_SDK_STATISTICS_WORTH_HPP_
