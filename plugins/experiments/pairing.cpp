#include "plugins/experiments/pairing.hpp"

#include <uelu/experiment.hpp>
#include <utility>

#include "sdk/train/backends/choice.hpp"
#include "sdk/train/loop/experiment.hpp"
#include "sdk/train/loop/loop.hpp"
#include "sdk/weights/safetensors.hpp"

namespace uelu::experiments {

std::vector<Setting> AllChangingTheData(std::vector<Setting> settings) {
  for (Setting& setting : settings) setting = setting.ChangesDataOrMetric();
  return settings;
}

std::map<std::string, std::string> MetadataOfScored(const Request& request) {
  return weights::ReadSafetensorsMetadata(request.path)
      .value_or(std::map<std::string, std::string>());
}

Experiment Assemble(const Architecture& architecture, std::vector<std::vector<Setting>> groups,
                    Schema schema, DryRunCaps caps,
                    const train::ComponentsMaker& make_task_and_model) {
  groups.insert(groups.end(), {train::BackendSettings(), train::LoopSettings()});
  std::vector<Setting> settings;
  for (const auto& group : groups) settings.insert(settings.end(), group.begin(), group.end());
  const auto passed_checks = std::make_shared<train::PassedChecks>();
  const train::ComponentsMaker make_components = [=](const Request& request, const Host& host) {
    train::Components components = make_task_and_model(request, host);
    components.reuses_process = architecture.reuses_process;
    components.passed_checks = passed_checks.get();
    return components;
  };
  return {.help = architecture.help,
          .settings = settings,
          .schema = std::move(schema),
          .prepare =
              [=](const Request& request, const Host& host) {
                return train::Prepare(make_components, caps(request.settings), request, host);
              },
          .run = std::bind_front(train::Run, make_components),
          .evaluate = std::bind_front(train::Evaluate, make_components),
          .takes = UELU_TAKES_GATES | UELU_TAKES_REDUCTIONS | UELU_TAKES_RANDOM_STARTS |
                   UELU_TAKES_LOGITS | architecture.roles};
}

}  // namespace uelu::experiments
