// A model's folder, as save_pretrained writes it and as the Hugging Face hub has it.
#ifndef UELU_SDK_HUGGINGFACE_FOLDER_HPP_
#define UELU_SDK_HUGGINGFACE_FOLDER_HPP_

#include <absl/status/statusor.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "sdk/huggingface/config.hpp"

namespace uelu::huggingface {

// What a model needs besides its weights and config.json. A folder may lack any of these.
inline constexpr std::array kCompanionFiles = {"tokenizer.json", "tokenizer_config.json",
                                               "special_tokens_map.json", "chat_template.jinja",
                                               "generation_config.json"};

// Our decoders' checkpoints have their Config's JSON in their metadata, under this key.
inline constexpr const char* kConfigMetadata = "uelu.config";
// A character-level model's checkpoint also has its characters, in the order of their ids.
inline constexpr const char* kAlphabetMetadata = "uelu.alphabet";

// Whether `path` is a folder with a config.json that has a `model_type`, or a file in such a
// folder.
bool IsModel(const std::filesystem::path& path);

struct Folder {
  // `path` is the folder, or a file in it. If it is a file of weights other than the folder's usual
  // ones, it is used instead of them. This reads only the weight files' headers, and checks the
  // names and shapes if they are safetensors. Errors name the file.
  static absl::StatusOr<Folder> Open(const std::filesystem::path& path);

  // A SHA-256 of the configuration and the weights.
  absl::StatusOr<std::string> Digest() const;

  std::filesystem::path path;
  Config config;
  std::vector<std::filesystem::path> weight_files;
};

}  // namespace uelu::huggingface

#endif  // UELU_SDK_HUGGINGFACE_FOLDER_HPP_
