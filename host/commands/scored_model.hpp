// Which model `eval` scores: a checkpoint, or a Hugging Face model, which needs no protocol.
#ifndef UELU_HOST_COMMANDS_SCORED_MODEL_HPP_
#define UELU_HOST_COMMANDS_SCORED_MODEL_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/commands/study_options.hpp"
#include "sdk/huggingface/folder.hpp"

namespace uelu::host {

class ScoredModel {
 public:
  // From the values of --checkpoint, which may be empty, and of --set.
  static absl::StatusOr<ScoredModel> Find(const std::string& checkpoint,
                                          const std::vector<std::string>& overrides);

  // For a Hugging Face model, it chooses what the user left open: the protocol and the experiment
  // of the model's family, and the model's own activation.
  absl::StatusOr<LoadedProtocol> LoadProtocol(ProtocolOptions options, Selection& selection) const;

  // Gives the experiment the `pretrained` that the model needs, and returns the file of weights to
  // score. That is empty if they are the pretrained model's own.
  absl::StatusOr<std::filesystem::path> ApplyTo(ExperimentSpec& spec) const;

  // The checkpoint, or a Hugging Face model's first file of weights. Empty if there is neither.
  std::filesystem::path WeightsFile() const {
    return folder_ && folder_->ok() ? (*folder_)->weight_files.front() : checkpoint_;
  }

 private:
  std::filesystem::path checkpoint_;
  // Set if the model looks like a Hugging Face folder. An error in opening it matters only if the
  // experiment takes such models, since other folders may have a config.json too.
  std::optional<absl::StatusOr<huggingface::Folder>> folder_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_COMMANDS_SCORED_MODEL_HPP_
