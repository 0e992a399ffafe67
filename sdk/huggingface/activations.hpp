// The activations that transformers knows by name.
#ifndef UELU_SDK_HUGGINGFACE_ACTIVATIONS_HPP_
#define UELU_SDK_HUGGINGFACE_ACTIVATIONS_HPP_

#include <string>
#include <string_view>
#include <uelu/formula.hpp>

namespace uelu::huggingface {

// The formula of the activation with that name, as text. Empty if transformers has no such name, or
// if that activation has trainable weights.
std::string_view TextOfActivation(std::string_view name);

// The same formula, parsed. TextOfActivation must know the name. If `gated`, it is f(z) * u.
Formula FormulaOfActivation(std::string_view name, bool gated);

// The name of an activation that computes the same as `formula`, or else an empty text.
std::string NameOfActivation(const Formula& formula);

}  // namespace uelu::huggingface

#endif  // UELU_SDK_HUGGINGFACE_ACTIVATIONS_HPP_
