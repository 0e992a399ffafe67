// Sets of inputs at which formulas are measured and compared. Each is the same on every machine.
#ifndef UELU_SDK_FORMULA_SCALE_POINTS_HPP_
#define UELU_SDK_FORMULA_SCALE_POINTS_HPP_

#include <cstddef>
#include <cstdint>
#include <span>
#include <uelu/formula.hpp>
#include <vector>

namespace uelu::formula {

struct Points {
  std::vector<double> z;
  std::vector<double> u;
  std::vector<double> weights;
  std::size_t channels = 256;  // the points in each row; a reduction is over one row

  std::size_t size() const { return z.size(); }
  // The larger of |z| and |u| at a point, or |z| alone.
  double Magnitude(std::size_t point, bool gated) const;
  // The points (z_gain * z, u_gain * u), or (z_gain * u, u_gain * z) if `swapped`.
  Points Scaled(double z_gain, double u_gain, bool swapped = false) const;
};

// The kind of points that a formula needs: values of z, pairs of z and u, or whole rows of pairs if
// it has reductions. Each kind also suits the formulas of the kinds before it, so the greater of
// two formulas' domains suits both.
enum class Domain : std::uint8_t { kLine, kPlane, kRows };
Domain DomainOf(const Formula& formula);

// Quadrature over independent standard normal z and u. The fine rule has a few thousand points, and
// the coarse one, which is for searches, little over a hundred.
const Points& FineNormalPoints(Domain domain);
const Points& CoarseNormalPoints(Domain domain);

// Inputs of both signs and of every size from 1e-6 to 1e4, with equal weights.
const Points& WidePoints(Domain domain);

// Equally likely standard normal inputs, in rows of `channels`. Row r is row 0 with z negated if r
// has bit 0, and u negated if it has bit 1, after z and u are swapped if it has bit 2. There are 8
// rows if `gated`, and otherwise 2. So the signs of a formula's gains only reorder its rows.
Points MirroredPoints(std::size_t channels, bool gated);

// The formula's value at each point, with these values of its parameters.
std::vector<double> ValuesAt(const Points& points, const Formula& formula,
                             std::span<const double> parameters);

// The same at the start of training. A parameter with a random initial value is drawn anew for each
// point, as it is for each channel of a model.
std::vector<double> StartingValuesAt(const Points& points, const Formula& formula);

// An upstream gradient for each of `count` points. They differ between channels, or the gradient of
// a normalised row would be 0.
std::vector<double> UnevenUpstream(std::size_t count);

// For each of `roots`, its value at each point. `upstream` has a gradient for each point.
std::vector<std::vector<double>> NodesAt(const Points& points, std::span<const UeluNode> nodes,
                                         std::span<const std::uint32_t> roots,
                                         std::span<const double> parameters,
                                         std::span<const double> upstream);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_POINTS_HPP_
