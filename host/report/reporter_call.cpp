#include "host/report/reporter_call.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

Call ReporterCall(const Listed<ReporterPlugin>& reporter, const Settings& settings,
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
  return call;
}

}  // namespace uelu::host
