// The Python libraries that a formula's text may call. Our functions mean what PyTorch's and
// NumPy's do. Those of JAX and TensorFlow often have other arguments and defaults, so each is
// listed.
#ifndef UELU_SDK_FORMULA_TEXT_LIBRARIES_HPP_
#define UELU_SDK_FORMULA_TEXT_LIBRARIES_HPP_

#include <absl/status/statusor.h>

#include <string_view>

#include "sdk/formula/text/calls.hpp"
#include "sdk/formula/text/scanner.hpp"

namespace uelu::formula {

// Takes a prefix such as "torch.", "np." or "math.", if one is next.
bool TakePyTorchModule(Scanner& in);

// Whether a dotted name, such as jnp.exp, starts with a module of one of these libraries.
bool IsJaxOrTensorFlow(std::string_view name);

// Whether it is a tensor's type, such as float32, or the attribute dtype.
bool IsTypeName(std::string_view name);

// The call in PyTorch's spelling that has the same value. InvalidArgument if the function is not
// listed, or if its arguments ask for what a formula cannot do.
absl::StatusOr<Call> AsPyTorchCall(Call call);

}  // namespace uelu::formula

#endif  // UELU_SDK_FORMULA_TEXT_LIBRARIES_HPP_
