#include "host/report/call_reporter.hpp"

#include <absl/strings/str_cat.h>

#include "host/worker/worker.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

absl::Status CallReporter(const Listed<ReporterPlugin>& reporter, const Settings& settings,
                          const fs::path& study_dir, const Selection& selection,
                          const fs::path& output_dir) {
  Call call{.kind = CallKind::kReport,
            .library = reporter.origin.file,
            .plugin = reporter.plugin.name,
            .request = {.settings = Settings::Defaults(reporter.plugin.settings),
                        .path = fs::absolute(output_dir)},
            .study_dir = fs::absolute(study_dir),
            .selection = selection};
  // A folder may have recorded the settings of another version of the reporter.
  for (Value& value : call.request.settings.values) {
    const Value* chosen = settings.Find(value.name);
    if (chosen != nullptr && chosen->type == value.type) value = *chosen;
  }
  UELU_RETURN_IF_ERROR(MakeFolder(output_dir));
  return CallAndWait(call, absl::StrCat("reporter ", reporter.plugin.name)).status();
}

}  // namespace uelu::host
