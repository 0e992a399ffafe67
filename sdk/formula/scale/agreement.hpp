// Whether two formulas compute the same values and gradients, once one of them is rescaled.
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

// A formula with a few made-up sets of parameter values, called stages, that stand for what
// training might do to it. A property that holds at every stage is taken to hold throughout
// training. It refers to the formula, which must outlive it.
struct Trained {
  // The last stage has the initial values.
  static constexpr int kStages = 5;

  // `order` has the indices of the trainable parameters. If parameters of two formulas have the
  // same position in `order` and the same initial value, they have the same value at every stage.
  Trained(const Formula& formula, std::vector<std::size_t> order);

  // The parameters' values at one stage. Over the stages, a scheduled parameter follows its
  // schedule backwards, and a trainable one is moved a little and a lot, in both directions.
  std::vector<double> ValuesAt(int stage) const;
  // The first stage that needs checking: 0, or the last one if all the parameters are fixed.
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

// The largest finite magnitude among `values`, at the points whose inputs are within 2 of 0.
double TypicalSize(const Points& points, std::span<const double> values, bool gated);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_AGREEMENT_HPP_
