// Finding a model's weights in a file that another program saved.
#ifndef UELU_SDK_WEIGHTS_UNWRAP_HPP_
#define UELU_SDK_WEIGHTS_UNWRAP_HPP_

#include <string>

#include "sdk/weights/weights.hpp"

namespace uelu::weights {

// Gives the arrays of `file` the names that they have in `model`. It undoes torch.compile's
// "_orig_mod", restores the tied weights that safetensors' save_model leaves out, and keeps only
// what is under the prefix that fits best: DDP's "module", or a training state's "model".
// Returns a notice of that choice for the user, or an empty text if there was none to make.
std::string Unwrap(const File& model, File& file);

}  // namespace uelu::weights

#endif  // UELU_SDK_WEIGHTS_UNWRAP_HPP_
