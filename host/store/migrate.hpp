// How the output folders and checkpoints of earlier releases differ from those of this one.
//
// Releases 1 and 2 both wrote format 1, and later ones have only added keys to it. What their files
// lack is filled in as they are read, so a finished run's files are never rewritten.
#ifndef UELU_HOST_STORE_MIGRATE_HPP_
#define UELU_HOST_STORE_MIGRATE_HPP_

#include <span>

#include "host/store/identity.hpp"
#include "host/store/record.hpp"
#include "sdk/formula/text/json.hpp"
#include "sdk/formula/text/learned.hpp"
#include "sdk/huggingface/config.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::host {

// Each completes a part of a record that has just been read from `json`.
void MigrateExperiment(const Json& json, ExperimentSpec& spec);
void MigrateGrid(const Json& json, const std::filesystem::path& experiment_dir,
                 ExperimentSpec& spec);
void MigrateArm(const Json& json, const std::filesystem::path& experiment_dir,
                const ExperimentSpec& spec, ArmSpec& arm);

inline constexpr const char* kGatedWidth = "gated_width";

// Whether these arms give the same results with either value of `gated_width`, as when none is
// gated. It is never so for a search, which may race a gated formula in any heat.
bool IgnoresGatedWidth(std::span<const ArmSpec> arms, const ExperimentSpec& spec);

// Earlier releases did not align a gated MLP's width, so a record without `gated_width` is read as
// "unaligned". If its arms ignore the setting, a record of any release is read without it, and so
// is comparable with both values.
void MigrateGatedWidth(std::span<const ArmSpec> arms, ExperimentSpec& spec);

// Applies MigrateGatedWidth to a run's record. If a run in bf16 does not say what it rounded, this
// adds the earlier rounding as a fact (see rounding.hpp).
void MigrateRun(RunRecord& record);

// A study whose tuning began in release 2 goes on trying only the listed values, for as long as its
// lists are the same.
void KeepMigratedGrid(const Grid& recorded, Grid& planned);

// Releases 1 and 2 recorded no setup, but for the last command's plugin folders in study.json.
void MigrateSetup(const ReportPreferences& preferences, Setup& setup);

// Readies a recorded experiment for more trials with the present plugin. A setting that the plugin
// has gained since takes its default, which the SDK requires to be the earlier behaviour. Some
// shipped plugins have other defaults, and MigrateExperiment has already filled in those settings.
void MigrateSettings(const std::vector<Setting>& declared, ExperimentSpec& spec);

// The values to change in `spec` so that a checkpoint is scored as it was trained: those for which
// the checkpoint has an earlier release's behaviour, and `spec` does not. A setting that the
// checkpoint does not record counts as having the earlier behaviour.
//
// The weights would load without these, but score wrongly: in a `llama` with QK norm, on a spread
// split that overlaps their training text, or on images that are normalised differently.
std::vector<Value> EarlierSettingsOf(const Identity& recorded, const ExperimentSpec& spec,
                                     const ArmSpec& arm);

// The `split` that a decoder's checkpoint was trained with. Releases 1 and 2 always used "end".
std::string SplitOfCheckpoint(const std::filesystem::path& checkpoint);

// Release 2 wrote a checkpoint's switches as 0 and 1, its arms had only an MLP's formula, and its
// bf16 rounded less.
void MigrateCheckpointIdentity(const Identity& wanted, Identity& recorded);

// Release 1 did not record the learned activation in a checkpoint, so this finds it in the weights.
absl::StatusOr<formula::Learned> InferLearned(const Formula& formula, const weights::File& file);

// Releases 1 and 2 did not record a decoder's shape in its checkpoint, so this takes it from the
// run's record. InvalidArgument if there is none, or if the model is not `gpt` or `llama`.
absl::StatusOr<huggingface::Config> InferConfig(const std::filesystem::path& checkpoint,
                                                const weights::File& file);

// Releases 1 and 2 kept no history.json, so this infers one from the folder's other files.
absl::StatusOr<History> InferHistory(const std::filesystem::path& experiment_dir);

// Release 1 recorded no list of a finished run's files. This is FaultOfKeptFiles for such a run.
std::string FaultOfUnlistedWeights(const std::filesystem::path& run_dir, const RunRecord& record);

// Release 2 could archive an experiment's tuning runs without its experiment.json.
bool IsArchivedTuningAlone(const std::filesystem::path& experiment_dir);

// Release 2 recorded neither the digest of each of a script's files, nor where a run's curve ended.
bool IsScriptOfRelease2(const ExperimentSpec& spec);

// For such a script: how its files seem to have changed since `first_result`, or else nothing.
std::string EditSinceRelease2(const ExperimentSpec& recorded, const ExperimentSpec& prepared,
                              std::filesystem::file_time_type first_result);

// For a finished run of such a script: the step of its last row, if it printed no final line.
std::optional<double> LastStepInRelease2(const RunResult& run, const Schema& schema);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_MIGRATE_HPP_
