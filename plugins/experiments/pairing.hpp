// Combining a model with a task and its data, to make an experiment.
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
  // Adds the model to the components. `outputs` is the number of classes, or the size of the
  // vocabulary. Throws BadInput.
  std::function<void(const Request&, std::int64_t outputs, train::Components&)> make;
  std::uint64_t roles = 0;     // the UELU_TAKES_* flags of its roles besides the MLP and the logits
  bool reuses_process = true;  // as in train::Components
  std::optional<huggingface::Family> family{};  // set if transformers has this model too
};

// Returns the upper limits that a dry run puts on the settings.
using DryRunCaps = train::Caps (*)(const Settings&);

// Makes an experiment whose settings are `groups`, followed by those of the back end and the
// training loop.
Experiment Assemble(const Architecture& architecture, std::vector<std::vector<Setting>> groups,
                    Schema schema, DryRunCaps caps,
                    const train::ComponentsMaker& make_task_and_model);

// The settings, each marked as one that changes the data.
std::vector<Setting> AllChangingTheData(std::vector<Setting> settings);

// The metadata of the checkpoint that the request asks to score. Empty for any other request, and
// for a .pt file.
std::map<std::string, std::string> MetadataOfScored(const Request& request);

Experiment WithImages(const Architecture& architecture);

// `data_defaults` override the default values of the data's settings.
Experiment WithText(const Architecture& architecture, const std::vector<Setting>& task_settings,
                    const Settings& data_defaults = {});

}  // namespace uelu::experiments

#endif  // UELU_PLUGINS_EXPERIMENTS_PAIRING_HPP_
