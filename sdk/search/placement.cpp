#include "sdk/search/placement.hpp"

#include <map>
#include <uelu/definition.hpp>

#include "sdk/base/numbers.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/scale/gains.hpp"
#include "sdk/formula/scale/shape.hpp"

namespace uelu::search {
namespace {

// The output gain that gives formula(gain * z) GELU's RMS on standard normal inputs.
absl::StatusOr<double> OutputGainAt(const Formula& formula, double gain) {
  const Settings settings{
      {Value::Number(formula::kInputGain, gain), Value::Bool(formula::kMatchOutput, true)}};
  UELU_ASSIGN_OR_RETURN(const formula::Gains gains, formula::GainsOf(formula, settings));
  return gains.output;
}

struct PublishedScale {
  PublishedScale(const Expr& published, double input_size)
      : input_size(input_size),
        gain(formula::ShapeOf(Definition().Finish(published)).value().gain),
        output_gain(OutputGainAt(Definition().Finish(published), input_size).value()) {}

  double input_size;  // the standard deviation of the role's usual inputs
  double gain;
  double output_gain;
};

const PublishedScale& PublishedScaleOf(std::string_view role) {
  static const auto kScales = [] {
    const Expr z = Definition::Input();
    return std::map<std::string_view, PublishedScale>{
        {UELU_ROLE_NORM, {tanh(0.5 * z), 1}},
        {UELU_ROLE_ATTENTION_GATE, {z * sigmoid(Definition::SecondInput()), 1}},
        {UELU_ROLE_LOGITS, {15 * tanh(z / 15), 4}}};
  }();
  return kScales.at(role);
}

}  // namespace

Formula AtPublishedScale(const Formula& formula, double gain, std::string_view role) {
  const PublishedScale& scale = PublishedScaleOf(role);
  const double input = RoundToDigits(gain / scale.gain, 3);
  // One that is zero on such inputs has no RMS to match, and will lose its race as it is.
  const double output =
      OutputGainAt(formula, input * scale.input_size).value_or(scale.output_gain) /
      scale.output_gain;
  return formula::WithGains(formula, {input, RoundToDigits(output, 3)});
}

}  // namespace uelu::search
