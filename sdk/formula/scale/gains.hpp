// Input and output gains, with which f(z) and b * f(a * z) can be compared as one activation. An
// MLP can represent the same functions with either. They train differently only because its initial
// weights are then, in effect, at another scale.
#ifndef UELU_SDK_FORMULA_SCALE_GAINS_HPP_
#define UELU_SDK_FORMULA_SCALE_GAINS_HPP_

#include <absl/status/statusor.h>

#include <uelu/formula.hpp>
#include <uelu/setting.hpp>

namespace uelu::formula {

// The names of the settings that GainsOf reads.
inline constexpr const char* kInputGain = "input_gain";
inline constexpr const char* kMatchOutput = "match_output";

struct Gains {
  double input = 1;  // above 0
  double output = 1;
};

// The formula output * f(input * z, input * u), with the same parameters, and with its regions'
// bounds divided by the input gain. Gains of 1 leave it as it is. A gain joins a factor that is
// already there if that changes no rounding, so gelu(2 * z) / 2 with gains of 0.5 and 2 is gelu(z).
Formula WithGains(const Formula& formula, Gains gains);

// The gains that the settings ask for. The input gain is `input_gain`, or 1 if there is no such
// setting. The output gain is 1 unless `match_output` is true. Then it is the float32 that gives
// the formula GELU's RMS on standard normal inputs, at the start of training.
//
// InvalidArgument if no gain does that: the formula is zero or not finite on such inputs, or its
// RMS comes from the far tails. That can depend on the input gain: exp(z) has an output gain at an
// input gain of 2, and none at 4.
absl::StatusOr<Gains> GainsOf(const Formula& formula, const Settings& settings);

// Whether GainsOf can match the output at that input gain. The error gives only the cause.
absl::Status CheckOutputCanBeMatched(const Formula& formula, double input_gain);

// False if every input gain gives the same function and gradients, whatever values training gives
// the parameters. With `match_output` that holds for a positively homogeneous formula of any
// degree, such as ReLU or its square, and without it only for one of degree 0.
bool InputGainMatters(const Formula& formula, bool match_output);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_SCALE_GAINS_HPP_
