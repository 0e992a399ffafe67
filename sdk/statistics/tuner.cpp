#include "sdk/statistics/tuner.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace uelu::statistics {
namespace {

// These four are in standard deviations of a run.
//
// A regret below this needs no further tuning seed. If both arms have this regret, it widens the
// interval of a comparison on 10 pairs by a quarter. Another seed for the comparison then narrows
// that interval more than another seed for tuning would.
constexpr double kSmallRegret = 0.25;
// The bowl's minimum is tried only if the best candidate so far is this much above it.
constexpr double kNearTheBottom = 0.1;
// A centre moves to the bowl's minimum, where it needs new neighbours, only if it is this much
// above that minimum.
constexpr double kWorthAStep = 0.5;
// How much worse than the best candidate an earlier choice may be, and still stand.
constexpr double kClearlyWorse = 1;

constexpr std::size_t kMostBottomsTried = 2;
constexpr std::size_t kMostKindsFitted = 6;
constexpr std::size_t kMostStepsOfADimension = 12;
constexpr std::size_t kUsualStepsOfADimension = 3;

std::vector<Point> StartingPoints(const TuningProblem& problem) {
  const Lattice& lattice = problem.lattice;
  if (problem.is_listed_only || lattice.dimensions.size() < 2) return lattice.Listed();
  std::vector<Point> points;
  for (std::size_t kind = 0; kind < lattice.kinds; ++kind) {
    for (Point& point : lattice.Star(lattice.Middle(kind))) points.push_back(std::move(point));
  }
  return points;
}

// The most points of the lattice that may be tried. A step has up to 2d - 1 new neighbours.
std::size_t MostPoints(const TuningProblem& problem, std::size_t steps) {
  const Lattice& lattice = problem.lattice;
  const std::size_t d = lattice.dimensions.size();
  const std::size_t most =
      StartingPoints(problem).size() + lattice.kinds * steps * d * (d == 0 ? 0 : 2 * d - 1);
  std::size_t all = lattice.kinds;
  for (const Dimension& dimension : lattice.dimensions)
    all = std::min(most, all * dimension.values.size());
  return all;
}

std::size_t RunsOfAFurtherSeed(const Lattice& lattice) {
  const std::size_t star = 2 * lattice.dimensions.size() + 1;
  return std::max<std::size_t>(3, star * std::min<std::size_t>(lattice.kinds, 2));
}

// The most runs with that many steps along each dimension.
std::size_t MostRuns(const TuningProblem& problem, std::size_t steps) {
  const std::size_t points = MostPoints(problem, steps);
  if (problem.is_listed_only || points == 1) return StartingPoints(problem).size() * problem.seeds;
  return (points + kMostBottomsTried) * problem.seeds +
         kMostFurtherTuningSeeds * RunsOfAFurtherSeed(problem.lattice);
}

class Tuner {
 public:
  Tuner(const TuningProblem& problem, const TuningResults& results)
      : problem_(problem),
        lattice_(problem.lattice),
        results_(results),
        survey_(lattice_),
        most_points_(MostPoints(problem, kMostStepsOfADimension)) {}

  Tuning Run() && {
    if (Try(StartingPoints(problem_)) && WalkDownhill() && Narrow()) Choose();
    return std::move(tuning_);
  }

 private:
  // Each of the steps below returns false if it must wait for an unfinished run.

  bool TryOn(const std::vector<Point>& points, std::size_t seed) {
    bool are_finished = true;
    for (const Point& point : points) {
      const std::optional<Observation> observation =
          results_(tuning_.runs.emplace_back(point, seed));
      if (observation) survey_.Add(point, seed, *observation);
      are_finished = are_finished && observation;
    }
    return are_finished;
  }

  bool Try(const std::vector<Point>& new_points) {
    points_tried_ += new_points.size();
    bool are_finished = true;
    for (std::size_t seed = 0; seed < problem_.seeds; ++seed)
      are_finished = TryOn(new_points, seed) && are_finished;
    return are_finished;
  }

  bool WalkDownhill() {
    while (true) {
      FindCentres();
      if (problem_.is_listed_only || survey_.AllScoreAlike()) return true;
      const std::vector<Point> untried = UntriedAroundCentres();
      if (untried.empty() || !HasRoomFor(untried)) return true;
      if (!Try(untried)) return false;
    }
  }

  bool Narrow() {
    if (problem_.is_listed_only || FaultOf(centres_.front()) != TuningFault::kNone) return true;
    std::size_t further_seeds = 0;
    while (FitAroundBottom()) {
      if (const std::vector<Point> untried = UntriedAroundCentres(); !untried.empty()) {
        if (!HasRoomFor(untried)) return true;
        if (!Try(untried)) return false;
        continue;
      }
      const Bowl& bowl = fit_->bowl;
      const Place bottom = bowl.Bottom();
      const Point at_bottom = fit_->PointAt(bottom);
      // A further seed may move the minimum, so the budget must also cover one more step.
      const std::size_t runs =
          RunsOfAFurtherSeed(lattice_) + 2 * lattice_.dimensions.size() * problem_.seeds;
      if (further_seeds < kMostFurtherTuningSeeds && survey_.size() > 1 && CanAfford(runs) &&
          (!bowl.KnowsItsNoise() || bowl.Regret(bottom) > kSmallRegret * Noise())) {
        if (!TryOn(MostTellingPoints(bottom), problem_.seeds + further_seeds++)) return false;
      } else if (bottoms_tried_ < kMostBottomsTried && !survey_.Has(at_bottom) &&
                 CanAfford(problem_.seeds) &&
                 FittedLoss(LowestInFit()) > bowl.LossAt(bottom) + kNearTheBottom * Noise()) {
        ++bottoms_tried_;
        if (!Try({at_bottom})) return false;
      } else {
        break;
      }
    }
    return true;
  }

  void Choose() {
    Point choice = fit_ ? LowestInFit() : centres_.front();
    if (const std::optional<Point>& earlier = problem_.earlier_choice;
        fit_ && earlier && IsOpen(*earlier) &&
        FittedLoss(*earlier) <= FittedLoss(choice) + kClearlyWorse * Noise())
      choice = *earlier;
    if (problem_.is_listed_only && !survey_.HasBroken(choice))
      fit_ = survey_.FitAround(centres_, problem_.other_residuals);
    if (fit_)
      tuning_.error = fit_->bowl.Regret(*fit_->PlaceOf(choice)) * survey_.UnitsOfLoss(*fit_);
    tuning_.fault = FaultOf(choice);
    tuning_.choice = std::move(choice);
  }

  TuningFault FaultOf(const Point& choice) const {
    if (survey_.Has(choice) && !survey_.HasScore(choice)) return TuningFault::kNoScore;
    if (survey_.AllScoreAlike()) return TuningFault::kAllAlike;
    if (lattice_.DimensionAtLimit(choice)) return TuningFault::kAtLimit;
    return has_run_out_ ? TuningFault::kNoBottom : TuningFault::kNone;
  }

  bool HasRoomFor(const std::vector<Point>& points) {
    has_run_out_ = points_tried_ - bottoms_tried_ + points.size() > most_points_ ||
                   !CanAfford(points.size() * problem_.seeds);
    return !has_run_out_;
  }

  bool CanAfford(std::size_t runs) const {
    return problem_.most_runs == 0 || tuning_.runs.size() + runs <= problem_.most_runs;
  }

  // Finds the best point of each kind, for the best few kinds, from best to worst. A tie goes to
  // the middle of the grid. If all have diverged it goes to the lowest values, since high learning
  // rates diverge.
  void FindCentres() {
    std::vector<Point> best;
    for (const Point& point : survey_.Points()) {
      if (point != lattice_.Nearest(point)) continue;
      if (best.size() == point.kind) {
        const Point middle = lattice_.Middle(point.kind);
        best.push_back(survey_.HasScore(middle) ? middle : point);
      }
      if (survey_.IsBetter(point, best.back())) best.back() = point;
    }
    centres_.clear();
    while (!best.empty() && centres_.size() < kMostKindsFitted) {
      const auto next = std::ranges::min_element(
          best, [&](const Point& a, const Point& b) { return survey_.IsBetter(a, b); });
      if (!centres_.empty() && survey_.HasBroken(*next)) break;
      centres_.push_back(*next);
      best.erase(next);
    }
  }

  // The points needed to fit a quadratic around the centre. They are its neighbours; a second step
  // along any dimension whose other side is missing or broken; and, for each two dimensions, the
  // corner between their better neighbours.
  std::vector<Point> PointsAround(const Point& centre) const {
    std::vector<Point> points = lattice_.Star(centre);
    const auto is_tried = [&](const Point& point) { return survey_.Has(point); };
    if (!std::ranges::all_of(points, is_tried) || survey_.HasBroken(centre)) return points;
    std::vector<double> downhill;
    for (std::size_t i = 0; i < centre.values.size(); ++i) {
      const std::optional<Point> lower = lattice_.Step(centre, i, -1);
      const std::optional<Point> higher = lattice_.Step(centre, i, 1);
      const bool goes_up = !lower || (higher && survey_.IsBetter(*higher, *lower));
      downhill.push_back((goes_up ? higher : lower)->values[i]);
      const std::optional<Point>& other_side = goes_up ? lower : higher;
      const std::optional<Point> second = lattice_.Step(centre, i, goes_up ? 2 : -2);
      if (second && (!other_side || survey_.HasBroken(*other_side))) points.push_back(*second);
      for (std::size_t j = 0; j < i; ++j) {
        if (HasACorner(centre, i, j)) continue;
        Point& corner = points.emplace_back(centre);
        corner.values[i] = downhill[i];
        corner.values[j] = downhill[j];
      }
    }
    return points;
  }

  bool HasACorner(const Point& centre, std::size_t i, std::size_t j) const {
    for (const int along_i : {-1, 1}) {
      const std::optional<Point> side = lattice_.Step(centre, i, along_i);
      for (const int along_j : {-1, 1}) {
        const std::optional<Point> corner = side ? lattice_.Step(*side, j, along_j) : std::nullopt;
        if (corner && survey_.Has(*corner) && !survey_.HasBroken(*corner)) return true;
      }
    }
    return false;
  }

  std::vector<Point> UntriedAroundCentres() const {
    std::vector<Point> untried;
    for (const Point& centre : centres_) {
      for (Point& point : PointsAround(centre)) {
        if (!survey_.Has(point)) untried.push_back(std::move(point));
      }
    }
    return untried;
  }

  // Fits the bowl, and moves a centre to the point nearest to its bottom. Returns false, with no
  // fit, if every candidate has broken.
  bool FitAroundBottom() {
    fit_.reset();
    const auto has_broken = [&](const Point& point) { return survey_.HasBroken(point); };
    if (std::ranges::any_of(centres_, has_broken)) FindCentres();
    if (has_broken(centres_.front())) return false;
    for (std::set<Point> visited;;) {
      fit_ = survey_.FitAround(centres_, {});
      const Place bottom = fit_->bowl.Bottom();
      const Point nearest = lattice_.Nearest(fit_->PointAt(bottom));
      Point& centre = centres_[bottom.region];
      visited.insert(centre);
      if (visited.contains(nearest) || has_broken(nearest) || !UntriedAroundCentres().empty() ||
          FittedLoss(centre) < fit_->bowl.LossAt(bottom) + kWorthAStep * Noise())
        return true;
      centre = nearest;
      if (!UntriedAroundCentres().empty()) return true;
    }
  }

  // The options are the centre's neighbours, the other points that the fit has, half steps, which
  // show the skew, and the next step past an end at which the loss has hardly risen.
  std::vector<Point> MostTellingPoints(const Place& bottom) const {
    std::vector<Point> options;
    std::vector<Place> places;
    const auto offer = [&](const Place& place) {
      const Point point = fit_->PointAt(place);
      if (survey_.HasBroken(point) || std::ranges::count(options, point) > 0) return;
      options.push_back(point);
      places.push_back(place);
    };
    std::vector<Point> tried = lattice_.Star(fit_->centres[bottom.region]);
    std::ranges::copy(survey_.Points(), std::back_inserter(tried));
    for (const Point& point : tried) {
      if (IsOpen(point)) offer(*fit_->PlaceOf(point));
    }
    for (std::size_t region = 0; region < fit_->regions.size(); ++region) {
      for (std::size_t i = 0; i < lattice_.dimensions.size(); ++i) {
        const Extent& extent = fit_->regions[region][i];
        for (const double end : {extent.positions.front(), extent.positions.back()}) {
          Place place{region, Vector(lattice_.dimensions.size())};
          place.position[i] = std::clamp(end, -0.5, 0.5);
          if (extent.is_continuous) offer(place);
          if (const std::optional<Place> next = survey_.NextStep(*fit_, region, i, end))
            offer(*next);
        }
      }
    }
    std::vector<Point> telling;
    for (const std::size_t i : fit_->bowl.MostTelling(bottom, places, RunsOfAFurtherSeed(lattice_)))
      telling.push_back(options[i]);
    return telling;
  }

  // Whether the fit covers the point, and no run has broken there.
  bool IsOpen(const Point& point) const {
    return fit_->PlaceOf(point) && !survey_.HasBroken(point);
  }

  double FittedLoss(const Point& point) const { return fit_->bowl.LossAt(*fit_->PlaceOf(point)); }

  // The tried candidate with the lowest fitted loss. A tie goes to the best kind's centre.
  Point LowestInFit() const {
    Point lowest = fit_->centres.front();
    for (const Point& point : survey_.Points()) {
      if (IsOpen(point) && FittedLoss(point) < FittedLoss(lowest) - Rounding()) lowest = point;
    }
    return lowest;
  }

  double Rounding() const { return 1e-9 * std::abs(FittedLoss(fit_->centres.front())); }
  double Noise() const { return std::max(fit_->bowl.noise(), Rounding()); }

  const TuningProblem& problem_;
  const Lattice& lattice_;
  const TuningResults& results_;
  Survey survey_;
  std::size_t most_points_;
  std::vector<Point> centres_;
  std::optional<LocalFit> fit_;
  std::size_t points_tried_ = 0;  // on the seeds that were given
  std::size_t bottoms_tried_ = 0;
  bool has_run_out_ = false;
  Tuning tuning_;
};

}  // namespace

Tuning Tune(const TuningProblem& problem, const TuningResults& results) {
  return Tuner(problem, results).Run();
}

std::size_t MostTuningRuns(const TuningProblem& problem) {
  const std::size_t most = MostRuns(problem, kMostStepsOfADimension);
  return problem.most_runs == 0 ? most : std::min(most, problem.most_runs);
}

std::size_t UsualTuningRuns(const TuningProblem& problem) {
  return MostRuns(problem, kUsualStepsOfADimension);
}

}  // namespace uelu::statistics
