// Starting a text experiment from the Hugging Face model that the setting `pretrained` names.
#ifndef UELU_PLUGINS_EXPERIMENTS_PRETRAINED_HPP_
#define UELU_PLUGINS_EXPERIMENTS_PRETRAINED_HPP_

#include <optional>
#include <uelu/host.hpp>
#include <uelu/request.hpp>
#include <vector>

#include "plugins/experiments/data/tokens.hpp"
#include "sdk/huggingface/folder.hpp"
#include "sdk/train/loop/experiment.hpp"

namespace uelu::experiments {

// Open and AddTo throw BadInput if the model's folder is unusable, or does not suit the settings.
class Pretrained {
 public:
  // Returns nothing if the setting `pretrained` is empty.
  static std::optional<Pretrained> Open(huggingface::Family family, const Settings& settings);

  // Overwrites the request's sizes and tokenizer with the model's, and reports each change to the
  // host. The user gets a notice for each overwritten value that was not the default in `declared`.
  void ReplaceSettings(const std::vector<Setting>& declared, Request& request,
                       const Host& host) const;

  // Adds the model, its weights and its files to `components`. Call ReplaceSettings on the request
  // first.
  void AddTo(const Request& request, const data::TokenData& tokens,
             train::Components& components) const;

  std::string name() const { return folder_.path.filename(); }
  const huggingface::Config& config() const { return folder_.config; }

 private:
  explicit Pretrained(huggingface::Folder folder) : folder_(std::move(folder)) {}

  huggingface::Folder folder_;
};

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_PRETRAINED_HPP_
