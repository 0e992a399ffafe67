// Whether two formulas compute the same values and gradients, but for their gains.
#ifndef UELU_SDK_FORMULA_SCALE_AGREEMENT_HPP_
#define UELU_SDK_FORMULA_SCALE_AGREEMENT_HPP_

#include <cstddef>
#include <span>
#include <uelu/formula.hpp>
#include <vector>

#include "sdk/formula/graph/derivative.hpp"
#include "sdk/formula/scale/nearest.hpp"
#include "sdk/formula/scale/points.hpp"

namespace uelu::formula {

// A formula as training might leave it.
struct Trained {
  // The number of different stages, of which the last is the start of training.
  static constexpr int kStages = 5;

  // `order` lists the trainable parameters. Two formulas' parameters that have the same place in
  // their lists, and the same start, have the same values at each stage.
  Trained(const Formula& formula, std::vector<std::size_t> order);

  // Values of the parameters: scheduled ones along their way, and trainable ones near to their
  // start and far from it, on both sides.
  std::vector<double> ValuesAt(int stage) const;
  // 0, or the last stage if no parameter ever changes.
  int FirstStage() const;

  const Formula& formula;
  std::vector<std::size_t> order;
  Derivatives derivatives;
};

// The indices of the trainable parameters, as they were declared.
std::vector<std::size_t> TrainableParameters(const Formula& formula);

// Whether `f` is that rescaling of `g` on WidePoints, to float32's rounding, in value and in the
// gradients by the inputs. With `by_parameters`, the gradients by the trainable parameters must
// agree too, in their order.
bool Agree(const Trained& f, std::span<const double> f_values, const Trained& g,
           std::span<const double> g_values, const Rescaling& rescaling, bool by_parameters);

// Whether both have only fixed parameters, and agree as they are.
bool IsSameFunction(const Formula& f, const Formula& g);

// The largest size of `values` at the points whose inputs are of an everyday size.
double TypicalSize(const Points& points, std::span<const double> values, bool gated);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_AGREEMENT_HPP_
