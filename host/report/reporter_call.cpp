#include "host/report/reporter_call.hpp"

#include "host/protocol/setting_value.hpp"
#include "host/study/setting_text.hpp"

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
  for (const Value& chosen : settings.values) {
    const auto value = ParseSetting(reporter.plugin.settings, reporter.plugin.name, chosen.name,
                                    FormatValue(chosen));
    if (value.ok()) call.request.settings.Set(value->type == chosen.type ? chosen : *value);
  }
  return call;
}

}  // namespace uelu::host
