#include "sdk/statistics/boundaries.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "sdk/statistics/student.hpp"

namespace uelu::statistics {
namespace {

// The usual boundaries assume a known variance, and give far too many false verdicts with three
// seeds. These are computed for the t statistic itself.
//
// Write n differences as a unit vector, and c for its cosine with (1, …, 1), so that
// t = c * sqrt((n - 1) / (1 - c^2)). With a mean of 0 the vector is uniform on the sphere, and the
// cosines at n = 2, 3, … are a Markov chain. Given c at n, the last coordinate is
//
//   y = c / sqrt(n) + w * sqrt((1 - c^2) * (n - 1) / n),
//
// where w is one coordinate of a uniform unit vector of n - 1, and the cosine one pair earlier was
//
//   (c * sqrt(n) - y) / sqrt((n - 1) * (1 - y^2)).
//
// Averaging over w gives the chance that a test with cosine c has not stopped yet. A look's level
// is the p up to which that chance integrates to the error that the look may spend.
class Survival {
 public:
  // Starts at the first look, where no test has stopped yet.
  explicit Survival(std::size_t pairs) : pairs_(static_cast<double>(pairs)) {
    constexpr int kPoints = 240;
    constexpr double kSmallestP = 1e-12;
    for (int i = 0; i < kPoints; ++i) {
      p_values_.push_back(std::pow(kSmallestP, std::pow(i / (kPoints - 1.0), 2)));
    }
    cosines_ = CosinesAt(pairs_);
    chances_.assign(kPoints, 1);
  }

  std::size_t pairs() const { return static_cast<std::size_t>(pairs_); }

  void AddPair() {
    constexpr int kQuantiles = 64;  // of |w|
    const double n = pairs_ + 1;
    const std::vector<double> cosines = CosinesAt(n);
    std::vector<double> chances(cosines.size());
    for (int k = 0; k < 2 * kQuantiles; ++k) {
      const double w =
          (k < kQuantiles ? 1 : -1) * Cosine(n - 1, (k % kQuantiles + 0.5) / kQuantiles);
      for (std::size_t i = 0; i < cosines.size(); ++i) {
        const double c = cosines[i];
        const double y = c / std::sqrt(n) + w * std::sqrt((1 - c * c) * (n - 1) / n);
        const double earlier = (c * std::sqrt(n) - y) / std::sqrt((n - 1) * (1 - y * y));
        chances[i] += ChanceAt(std::abs(earlier)) / (2 * kQuantiles);
      }
    }
    pairs_ = n;
    cosines_ = cosines;
    chances_ = chances;
    stops_from_ = 1;
  }

  // Returns the level at which this look stops a further share `error` of all tests.
  double Spend(double error) {
    double level = 0;
    for (std::size_t i = p_values_.size() - 1; i > 0 && error > 0; --i) {
      const double chance = (chances_[i] + chances_[i - 1]) / 2;
      const double width = p_values_[i - 1] - level;
      level += chance * width > error ? error / chance : width;
      error -= chance * width;
    }
    stops_from_ = Cosine(pairs_, level);
    return level;
  }

 private:
  // The absolute cosine at which n values have that two-sided p.
  static double Cosine(double n, double p) {
    const double t = CriticalValue(n, p);
    return t / std::sqrt(n - 1 + t * t);
  }

  std::vector<double> CosinesAt(double n) const {
    std::vector<double> cosines;
    for (const double p : p_values_) cosines.push_back(Cosine(n, p));
    return cosines;
  }

  double ChanceAt(double cosine) const {
    if (!(cosine < stops_from_)) return 0;
    const auto above = std::upper_bound(cosines_.begin() + 1, cosines_.end(), cosine);
    if (above == cosines_.end()) return chances_.back();
    const auto i = static_cast<std::size_t>(above - cosines_.begin());
    return std::lerp(chances_[i - 1], chances_[i], (cosine - above[-1]) / (*above - above[-1]));
  }

  double pairs_;
  std::vector<double> p_values_;  // falling from 1
  std::vector<double> cosines_;   // the cosine that gives each of those p values
  std::vector<double> chances_;   // that a test with each cosine passed all earlier looks
  double stops_from_ = 1;  // the cosine from which the current look stops a test; 1 between looks
};

// A look adds half as many pairs again, but at most a fifth of `most`.
std::size_t NextLook(std::size_t pairs, std::size_t most) {
  return std::min(most, pairs + std::min((pairs + 1) / 2, (most + 4) / 5));
}

std::vector<Look> ComputeLooks(std::size_t first, std::size_t most, double alpha) {
  std::vector<Look> looks = {{first}};
  while (looks.back().pairs < most) looks.push_back({NextLook(looks.back().pairs, most)});
  Survival survival(std::max<std::size_t>(first, 2));
  double spent = 0;
  for (Look& look : looks) {
    if (look.pairs < 2) continue;
    while (survival.pairs() < look.pairs) survival.AddPair();
    const double budget =
        alpha * std::pow(static_cast<double>(look.pairs) / static_cast<double>(most), 2);
    look.level = survival.Spend(budget - spent);
    spent = budget;
  }
  return looks;
}

}  // namespace

const std::vector<Look>& Looks(std::size_t first, std::size_t most, double alpha) {
  thread_local std::map<std::tuple<std::size_t, std::size_t, double>, std::vector<Look>> known;
  std::vector<Look>& looks = known[{first, most, alpha}];
  if (looks.empty()) looks = ComputeLooks(first, most, alpha);
  return looks;
}

}  // namespace uelu::statistics
