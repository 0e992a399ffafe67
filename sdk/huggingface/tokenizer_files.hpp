// The files from which transformers' AutoTokenizer gives the ids that we trained on.
#ifndef UELU_SDK_HUGGINGFACE_TOKENIZER_FILES_HPP_
#define UELU_SDK_HUGGINGFACE_TOKENIZER_FILES_HPP_

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "sdk/huggingface/config.hpp"

namespace uelu::huggingface {

// A tokenizer.json whose tokens are those characters, numbered in order.
std::string CharacterTokenizer(std::string_view alphabet);

// A tokenizer_config.json with which `tokenizer` is used just as it is. It keeps the rest of
// `original`, which is a pretrained model's, or else empty.
absl::StatusOr<std::string> TokenizerConfig(const Config& config, const std::string& tokenizer,
                                            const std::string& original);

}  // namespace uelu::huggingface

#endif  // UELU_SDK_HUGGINGFACE_TOKENIZER_FILES_HPP_
