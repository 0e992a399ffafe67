// `uelu-host data`: gets the data and trains nothing, as on a cluster's login node.
#include <absl/strings/str_cat.h>

#include "host/commands/study_options.hpp"
#include "host/executor/machine.hpp"
#include "host/plan/plan.hpp"
#include "host/plan/prepare.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

class DataCommand : public Command {
 public:
  void Declare(Options& options) override {
    protocol_.Declare(options);
    options.List("--experiments", "NAME", selection_.experiments, "Only these experiments");
    DeclareOverrides(options, overrides_);
    data_.Declare(options);
  }

  absl::Status Run() override {
    Request request{.device = "", .threads = ThisMachine().cores};
    UELU_RETURN_IF_ERROR(data_.ApplyTo(request));
    UELU_ASSIGN_OR_RETURN(const LoadedProtocol loaded, protocol_.Load());
    UELU_ASSIGN_OR_RETURN(
        const Study study,
        PlanStudy(loaded.protocol, loaded.catalog,
                  {.selection = selection_, .overrides = overrides_, .with_arms = false}));

    // It carries on, so that someone without a network learns of every missing file at once.
    absl::Status faults;
    for (const PlannedExperiment& experiment : study.experiments) {
      const absl::StatusOr<Prepared> prepared = Prepare(request, experiment);
      const absl::Status& status = prepared.status();
      if (absl::IsCancelled(status)) return status;
      if (status.ok()) {
        const Dataset& dataset = prepared->experiment.spec.dataset;
        Print(absl::StrCat(experiment.spec.name, ": ", dataset.description, " [",
                           dataset.fingerprint.substr(0, 12), "]\n"));
      } else {
        faults = faults.ok() ? status
                             : absl::Status(faults.code(),
                                            absl::StrCat(faults.message(), "\n", status.message()));
      }
    }
    return faults;
  }

 private:
  ProtocolOptions protocol_;
  DataOptions data_;
  Selection selection_;
  std::vector<std::string> overrides_;
};

}  // namespace

std::unique_ptr<Command> MakeDataCommand() { return std::make_unique<DataCommand>(); }

}  // namespace uelu::host
