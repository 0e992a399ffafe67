// One of our decoders, as the files of a folder that transformers' from_pretrained loads.
#ifndef UELU_SDK_HUGGINGFACE_EXPORT_HPP_
#define UELU_SDK_HUGGINGFACE_EXPORT_HPP_

#include <absl/status/statusor.h>

#include <map>
#include <string>

#include "sdk/formula/text/learned.hpp"
#include "sdk/huggingface/config.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::huggingface {

struct Exported {
  weights::File weights;                     // for model.safetensors
  std::map<std::string, std::string> texts;  // the other files, by name
  // Whether transformers' own class cannot compute the model, so that the files include Python.
  bool has_code = false;
};

// `formulas` maps each role to its formula, and must include the MLP's. The result has no tokenizer
// files; see tokenizer_files.hpp. InvalidArgument if the checkpoint lacks a weight.
absl::StatusOr<Exported> Export(Config config,
                                const std::map<std::string, formula::Learned>& formulas,
                                weights::File checkpoint);

}  // namespace uelu::huggingface

#endif  // UELU_SDK_HUGGINGFACE_EXPORT_HPP_
