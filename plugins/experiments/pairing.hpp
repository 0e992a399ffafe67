// Making an experiment of a model, a task and their data.
#ifndef UELU_PLUGINS_EXPERIMENTS_PAIRING_HPP_
#define UELU_PLUGINS_EXPERIMENTS_PAIRING_HPP_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <uelu/experiment.hpp>

#include "sdk/huggingface/config.hpp"
#include "sdk/train/loop/experiment.hpp"

namespace uelu::experiments {

struct Architecture {
  std::string name;  // for titles
  std::string help;
  std::vector<Setting> settings;
  // Gives the model, with that many classes or tokens. Throws BadInput.
  std::function<void(const Request&, std::int64_t outputs, train::Components&)> make;
  std::uint64_t roles = 0;     // the UELU_TAKES_* of its norms and attention; any model has logits
  bool reuses_process = true;  // as in train::Components
  std::optional<huggingface::Family> family{};  // of a decoder that transformers has too
};

// The most that each setting may be in a dry run.
using DryRunCaps = train::Caps (*)(const Settings&);

// An experiment with those groups of settings, and those of the back end and the training loop.
Experiment Assemble(const Architecture& architecture, std::vector<std::vector<Setting>> groups,
                    Schema schema, DryRunCaps caps,
                    const train::ComponentsMaker& make_task_and_model);

// The settings, each marked as one that changes the data.
std::vector<Setting> AllChangingTheData(std::vector<Setting> settings);

// That of the checkpoint which the request is to score. Empty for other requests, and for a .pt
// file.
std::map<std::string, std::string> MetadataOfScored(const Request& request);

Experiment WithImages(const Architecture& architecture);

// `data_defaults` replace the defaults of those settings of the data.
Experiment WithText(const Architecture& architecture, const std::vector<Setting>& task_settings,
                    const Settings& data_defaults = {});

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_PAIRING_HPP_
