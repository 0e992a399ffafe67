// A formula as a Python file that needs only torch.
#ifndef UELU_SDK_FORMULA_EMIT_PYTORCH_SOURCE_HPP_
#define UELU_SDK_FORMULA_EMIT_PYTORCH_SOURCE_HPP_

#include <string>
#include <string_view>

#include "sdk/formula/text/learned.hpp"

namespace uelu::formula {

// It defines Activation and make_activations. With no sites, the parameters have their first
// values.
std::string PyTorchSource(const Learned& activation, std::string_view role = UELU_ROLE_MLP);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_PYTORCH_SOURCE_HPP_
