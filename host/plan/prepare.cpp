#include "host/plan/prepare.hpp"

#include <absl/strings/str_cat.h>

#include "host/worker/worker.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

absl::Status Prepare(Request request, PlannedExperiment& experiment) {
  ExperimentSpec& spec = experiment.spec;
  request.settings = spec.settings;
  UELU_ASSIGN_OR_RETURN(
      const Reply reply,
      CallAndWait({CallKind::kPrepare, experiment.library, spec.plugin, request}, spec.name));
  const auto fault = [&](std::string_view what) {
    return absl::InternalError(
        absl::StrCat(experiment.library.string(), ": the experiment \"", spec.plugin, "\" ", what));
  };
  if (reply.dataset.fingerprint.empty()) return fault("gave its data no fingerprint");
  for (const Value& value : reply.replaced.values) {
    const Value* old = spec.settings.Find(value.name);
    if (old == nullptr || old->type != value.type) {
      return fault("replaced \"" + value.name + "\", which it did not declare with that type");
    }
    spec.settings.Set(value);
  }
  spec.dataset = reply.dataset;
  spec.dry_run = request.dry_run;
  return absl::OkStatus();
}

}  // namespace uelu::host
