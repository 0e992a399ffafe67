// The library behind <uelu/toolkit.hpp>.
#include <uelu/toolkit.hpp>

#include "plugins/experiments/pairing.hpp"
#include "plugins/experiments/tasks/tasks.hpp"
#include "plugins/experiments/toolkit/module_learner.hpp"
#include "sdk/base/status.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::toolkit {
namespace {

std::uint64_t FlagsOf(const std::vector<std::string>& roles) {
  std::uint64_t flags = 0;
  for (const std::string& name : roles) flags |= OrThrow(formula::RoleNamed(name))->takes;
  return flags;
}

experiments::Architecture ArchitectureOf(const Description& description, const std::string& task,
                                         const NetworkMaker& make) {
  return {description.name,
          description.name + ", " + task,
          description.settings,
          [make](const Request& /*request*/, std::int64_t outputs, train::Components& components) {
            components.make_learner = [=](const Request& request,
                                          std::unique_ptr<train::Backend> backend,
                                          const train::Recipe& recipe) {
              return std::make_unique<train::ModuleLearner>(make, request, outputs,
                                                            std::move(backend), recipe);
            };
          },
          FlagsOf(description.roles),
          description.reuses_process};
}

Experiment Described(Experiment experiment, const Description& description) {
  experiment.version = description.version;
  if (!description.takes_gates) experiment.takes &= ~std::uint64_t{UELU_TAKES_GATES};
  return experiment;
}

}  // namespace

Experiment ImageExperiment(const Description& description, const NetworkMaker& make) {
  return Described(
      experiments::WithImages(ArchitectureOf(description, "which classifies images", make)),
      description);
}

Experiment TextExperiment(const Description& description, const NetworkMaker& make) {
  return Described(experiments::WithText(
                       ArchitectureOf(description, "which predicts the next token", make),
                       experiments::TextTaskSettings(), {{Value::Number("test_fraction", 0.05)}}),
                   description);
}

}  // namespace uelu::toolkit
