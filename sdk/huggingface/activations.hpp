// The activations that transformers knows by name.
#ifndef UELU_SDK_HUGGINGFACE_ACTIVATIONS_HPP_
#define UELU_SDK_HUGGINGFACE_ACTIVATIONS_HPP_

#include <string>
#include <string_view>
#include <uelu/formula.hpp>

namespace uelu::huggingface {

// The text of its formula. Empty if transformers has no such name, or gives it weights.
std::string_view TextOfActivation(std::string_view name);

// Its formula, for a name that has a text. In a gated MLP that is f(z) * u.
Formula FormulaOfActivation(std::string_view name, bool gated);

// The name of an activation that computes the same as `formula`, or else an empty text.
std::string NameOfActivation(const Formula& formula);

}  // namespace uelu::huggingface

#endif  // UELU_SDK_HUGGINGFACE_ACTIVATIONS_HPP_
