#include "sdk/statistics/survey.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "sdk/statistics/pairs.hpp"
#include "sdk/statistics/student.hpp"

namespace uelu::statistics {
namespace {

// Rises over the centre's loss, in standard deviations of a run. The fit extends by another step
// while the rise is at most kHiddenRise, and leaves out a step that rises above kSteepRise. The
// ratio is 4, since a parabola rises four times as much at twice the distance.
constexpr double kHiddenRise = 2;
constexpr double kSteepRise = 4 * kHiddenRise;
constexpr int kMostStepsFitted = 3;

std::optional<Place> PlaceAmong(const Lattice& lattice, const std::vector<Point>& centres,
                                const std::vector<Region>& regions, const Point& point) {
  constexpr double kRounding = 0.02;  // see Dimension::ValueAt
  const auto centre = std::ranges::find(centres, point.kind, &Point::kind);
  if (centre == centres.end()) return std::nullopt;
  Place place{static_cast<std::size_t>(centre - centres.begin())};
  for (std::size_t i = 0; i < point.values.size(); ++i) {
    const Dimension& dimension = lattice.dimensions[i];
    const double x =
        dimension.PositionOf(point.values[i]) - dimension.PositionOf(centre->values[i]);
    const Vector& positions = regions[place.region][i].positions;
    if (!(x > positions.front() - kRounding && x < positions.back() + kRounding))
      return std::nullopt;
    place.position.push_back(x);
  }
  return place;
}

}  // namespace

std::optional<Place> LocalFit::PlaceOf(const Point& point) const {
  return PlaceAmong(*lattice, centres, regions, point);
}

Point LocalFit::PointAt(const Place& place) const {
  Point point = centres[place.region];
  for (std::size_t i = 0; i < point.values.size(); ++i) {
    const Dimension& dimension = lattice->dimensions[i];
    point.values[i] = dimension.ValueAt(dimension.PositionOf(point.values[i]) + place.position[i]);
  }
  return point;
}

void Survey::Add(const Point& point, std::size_t seed, const Observation& observation) {
  runs_[point][seed] = observation;
}

bool Survey::HasBroken(const Point& point) const {
  return Has(point) && std::ranges::any_of(runs_.at(point), [](const auto& run) {
           return run.second.health != Health::kStable;
         });
}

bool Survey::HasScore(const Point& point) const {
  return Has(point) && std::ranges::any_of(runs_.at(point), [](const auto& run) {
           return run.second.health != Health::kDiverged;
         });
}

std::vector<Point> Survey::Points() const {
  const auto points = std::views::keys(runs_);
  return {points.begin(), points.end()};
}

bool Survey::AllScoreAlike() const {
  return size() > 1 && std::ranges::all_of(std::views::keys(runs_), [&](const Point& point) {
           return HasScore(point) &&
                  AgreeButForRounding(MeanLoss(point), MeanLoss(runs_.begin()->first));
         });
}

// How much higher that seed's losses are than the first seed's, at the points that have both.
double Survey::OffsetOf(std::size_t seed) const {
  if (seed == 0) return 0;
  Vector differences;
  for (const auto& [point, runs] : runs_) {
    if (runs.contains(0) && runs.contains(seed) && !HasBroken(point))
      differences.push_back(runs.at(seed).loss - runs.at(0).loss);
  }
  return Summarize(differences).mean;
}

double Survey::MeanLoss(const Point& point) const {
  Vector losses;
  for (const auto& [seed, run] : runs_.at(point)) {
    if (run.health != Health::kDiverged) losses.push_back(run.loss - OffsetOf(seed));
  }
  return Summarize(losses).mean;
}

bool Survey::IsBetter(const Point& point, const Point& other) const {
  for (const Health health : {Health::kDiverged, Health::kUnstable}) {
    const auto share_at = [&](const Point& where) {
      const auto runs = std::views::values(runs_.at(where));
      return static_cast<double>(std::ranges::count(runs, health, &Observation::health)) /
             static_cast<double>(runs.size());
    };
    if (share_at(point) != share_at(other)) return share_at(point) < share_at(other);
  }
  const double ours = MeanLoss(point);
  const double theirs = MeanLoss(other);
  return ours < theirs && !AgreeButForRounding(ours, theirs);
}

Extent Survey::ExtentAround(const Point& centre, std::size_t dimension, double noise) const {
  const Dimension& along = lattice_.dimensions[dimension];
  const double origin = along.PositionOf(centre.values[dimension]);
  const double lowest = MeanLoss(centre);
  Extent extent{{0}, along.is_continuous};
  for (const int side : {-1, 1}) {
    // A parabola needs three values, so if the other side has none, this one gives two.
    const std::optional<Point> opposite = lattice_.Step(centre, dimension, -side);
    const int fewest = opposite && !HasBroken(*opposite) ? 1 : 2;
    double last = 0;
    for (int steps = 1; const auto point = lattice_.Step(centre, dimension, side * steps);
         ++steps) {
      const double position = along.PositionOf(point->values[dimension]) - origin;
      if (HasBroken(*point)) {
        // The bottom may lie on the way to where the runs break.
        if (along.is_continuous) extent.positions.push_back((last + position) / 2);
        break;
      }
      if (!Has(*point)) break;
      const double rise = MeanLoss(*point) - lowest;
      if (steps > fewest && rise > kSteepRise * noise) break;
      extent.positions.push_back(last = position);
      if (steps == kMostStepsFitted) break;
      if (steps >= fewest && (noise == 0 || rise > kHiddenRise * noise)) break;
    }
  }
  std::ranges::sort(extent.positions);
  return extent;
}

LocalFit Survey::FitWithin(const std::vector<Point>& centres, double noise,
                           const Residuals& more) const {
  std::vector<Region> regions;
  for (const Point& centre : centres) {
    Region& region = regions.emplace_back();
    for (std::size_t i = 0; i < centre.values.size(); ++i)
      region.push_back(ExtentAround(centre, i, noise));
  }
  std::vector<Measurement> measurements;
  for (const auto& [point, runs] : runs_) {
    const std::optional<Place> place = PlaceAmong(lattice_, centres, regions, point);
    if (!place || HasBroken(point)) continue;
    for (const auto& [seed, run] : runs) measurements.push_back({*place, seed, run.loss});
  }
  return {&lattice_, centres, regions, Bowl(regions, measurements, more)};
}

// The noise decides how wide the fit may be, so a narrow fit estimates the noise first. If the
// wider fit is much worse, it has reached where the loss is not quadratic, such as a plateau beside
// a slope. The narrow fit is then kept.
LocalFit Survey::FitAround(const std::vector<Point>& centres, const Residuals& more) const {
  constexpr double kMuchWorse = 1.3;
  LocalFit narrow = FitWithin(centres, 0, more);
  if (!narrow.bowl.KnowsItsNoise() && more.degrees_of_freedom == 0) return narrow;
  LocalFit wide = FitWithin(centres, narrow.bowl.noise(), more);
  return wide.bowl.noise() > kMuchWorse * narrow.bowl.noise() ? narrow : wide;
}

std::optional<Place> Survey::NextStep(const LocalFit& fit, std::size_t region,
                                      std::size_t dimension, double end) const {
  const Point& centre = fit.centres[region];
  Place place{region, Vector(centre.values.size())};
  place.position[dimension] = end;
  const Point last = fit.PointAt(place);
  const std::optional<Point> next = lattice_.Step(last, dimension, end < 0 ? -1 : 1);
  if (!fit.bowl.KnowsItsNoise() || std::abs(end) > kMostStepsFitted - 0.5 || !next || Has(*next) ||
      !Has(last) || MeanLoss(last) > MeanLoss(centre) + kHiddenRise * fit.bowl.noise())
    return std::nullopt;
  const Dimension& along = lattice_.dimensions[dimension];
  place.position[dimension] =
      along.PositionOf(next->values[dimension]) - along.PositionOf(centre.values[dimension]);
  return place;
}

double Survey::UnitsOfLoss(const LocalFit& fit) const {
  Vector losses;
  Vector deciding;
  for (const auto& [point, runs] : runs_) {
    if (!fit.PlaceOf(point) || HasBroken(point)) continue;
    for (const auto& [seed, run] : runs) {
      losses.push_back(run.loss);
      deciding.push_back(run.deciding);
    }
  }
  const double ratio = Summarize(deciding).sd / Summarize(losses).sd;
  return std::isfinite(ratio) ? ratio : 1;
}

}  // namespace uelu::statistics
