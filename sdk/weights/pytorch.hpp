// What torch.save writes: a zip of one pickle and the storages that its tensors view.
#ifndef UELU_SDK_WEIGHTS_PYTORCH_HPP_
#define UELU_SDK_WEIGHTS_PYTORCH_HPP_

#include "sdk/weights/weights.hpp"

namespace uelu::weights {

// The keys of nested dictionaries are joined with dots. `size` is the file's size in bytes. Error
// messages do not name the file, so the caller must.
absl::StatusOr<File> ReadPyTorch(const std::filesystem::path& path, std::uint64_t size);

}  // namespace uelu::weights

#endif  // UELU_SDK_WEIGHTS_PYTORCH_HPP_
