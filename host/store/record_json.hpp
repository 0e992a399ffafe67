// What the code for each kind of record shares: the specs as JSON, and reading and writing a file.
#ifndef UELU_HOST_STORE_RECORD_JSON_HPP_
#define UELU_HOST_STORE_RECORD_JSON_HPP_

#include <absl/strings/str_cat.h>

#include <nlohmann/json.hpp>

#include "host/store/json.hpp"
#include "host/store/record.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PluginBuild, library, host)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScriptFile, digest, is_code)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FileUse, began_changed, rewritten, maybe_edited, created,
                                   left_alone)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Setup, plugin_dirs, data_dir, checkpoint_seconds, slurm,
                                   sbatch_options)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GridAxis, listed, beyond, followers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Grid, axes, listed_only, is_migrated, most_runs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Lengths, setting, shares)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SeenArm, formula, tuned, ended, first_report, roles,
                                                settings)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ExperimentSpec, name, label, aliases, order, plugin, version,
                                   dry_run, settings, not_identity, dataset, schema, design, grid,
                                   lengths, candidates, is_other_length, is_past_the_edge,
                                   has_gains, is_of_search, is_heat, builds, script_files,
                                   with_choices, setup)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArmSpec, name, label, aliases, order, formula_hash, formula,
                                   sweep, sweep_parameter, tuned, seeds, roles, settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReporterChoice, name, settings)

// Unlike the conversions above, these check what they read, and throw if it cannot be used.
ExperimentSpec ExperimentFrom(const Json& json);
ArmSpec ArmFrom(const Json& json);

// Calls `decode`, which may throw, on the file's JSON.
template <typename Decode>
auto ReadRecord(const std::filesystem::path& file, Decode decode)
    -> absl::StatusOr<decltype(decode(Json()))> {
  UELU_ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
  try {
    const Json json = Json::parse(text);
    if (const std::int64_t format = json.at("format"); format > kFolderFormat) {
      return Invalid(file.string(), " has format ", format,
                     ", but this release of uelu reads up to ", kFolderFormat,
                     "; use a later release");
    }
    return decode(json);
  } catch (const std::exception& error) {
    return absl::DataLossError(absl::StrCat(file.string(), " is damaged: ", error.what()));
  }
}

// Leaves a file that is up to date as it is, so that other hosts need not read it again.
absl::Status UpdateRecord(const std::filesystem::path& file, const Json& json);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_RECORD_JSON_HPP_
