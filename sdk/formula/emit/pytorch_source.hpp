// A formula as a Python file that needs only torch.
#ifndef UELU_SDK_FORMULA_EMIT_PYTORCH_SOURCE_HPP_
#define UELU_SDK_FORMULA_EMIT_PYTORCH_SOURCE_HPP_

#include <string>
#include <string_view>

#include "sdk/formula/text/learned.hpp"

namespace uelu::formula {

// The text of pytorch_template.py, filled in. If `activation` has no sites, the parameters have
// their initial values.
//
// The state dict of an Activation at the path SITE has one key for each of the formula's
// parameters:
//
//   SITE.value_NAME    [1]         a fixed or scheduled parameter's value, at every site
//   SITE.weight_NAME   [1]         a trainable one's weight: at every site if its scope is the
//                                  layer, and at the first site alone if its scope is the model
//   SITE.weight_NAME   [channels]  the same, at every site, if its scope is the channel
//
// A weight is the value itself, or what BoundedValue maps to it if the parameter has a bound.
// swap_activations keeps the path of the module that it replaces, such as "mlp.act" in GPT-2 and
// "mlp.act_fn" in Llama. The file's MLP has Llama's names, without gate_proj if the formula is
// plain.
std::string PyTorchSource(const Learned& activation, std::string_view role = UELU_ROLE_MLP);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_EMIT_PYTORCH_SOURCE_HPP_
