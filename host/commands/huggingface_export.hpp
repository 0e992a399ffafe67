// Making a Hugging Face folder of a run's checkpoint.
#ifndef UELU_HOST_COMMANDS_HUGGINGFACE_EXPORT_HPP_
#define UELU_HOST_COMMANDS_HUGGINGFACE_EXPORT_HPP_

#include <absl/status/status.h>

#include <filesystem>

namespace uelu::host {

// Writes the model, with the tokenizer that lies beside the checkpoint, and prints the Python that
// loads it. `folder` must be new or empty.
absl::Status WriteHuggingFaceFolder(const std::filesystem::path& checkpoint,
                                    const std::filesystem::path& folder);

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_HUGGINGFACE_EXPORT_HPP_
