// The Hugging Face model that the setting `pretrained` names, as the start of a text experiment.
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

// Each of these throws BadInput.
class Pretrained {
 public:
  // Empty if the setting is.
  static std::optional<Pretrained> Open(huggingface::Family family, const Settings& settings);

  // Gives the request the model's own sizes and tokenizer, and tells the host. It gives notice of
  // each value that it overrules, unless that is the default in `declared`.
  void ReplaceSettings(const std::vector<Setting>& declared, Request& request,
                       const Host& host) const;

  // Adds the model, its weights and its files. Call it with the replaced settings.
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
