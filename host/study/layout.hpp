// Where things are in an output folder. docs/runs.md draws the tree.
#ifndef UELU_HOST_STUDY_LAYOUT_HPP_
#define UELU_HOST_STUDY_LAYOUT_HPP_

#include <absl/status/status.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace uelu::host {

inline constexpr std::string_view kRunLock = "run.lock";
inline constexpr std::string_view kPlanLock = ".plan.lock";
inline constexpr std::string_view kReportLock = ".report.lock";

std::filesystem::path StudyFile(const std::filesystem::path& root);
std::filesystem::path ArchiveDir(const std::filesystem::path& root);
// Whether it is one of the folders in an archive/.
bool IsArchived(const std::filesystem::path& folder);
// The folder for reports on a selection of the study's runs.
std::filesystem::path SelectionsDir(const std::filesystem::path& root);
std::filesystem::path SlurmDir(const std::filesystem::path& root);

std::filesystem::path ExperimentFile(const std::filesystem::path& experiment_dir);
std::filesystem::path ArmsDir(const std::filesystem::path& experiment_dir);
// The folder of one tuning candidate, or of one other training length. It is laid out like an
// experiment's.
std::filesystem::path CandidateDir(const std::filesystem::path& experiment_dir,
                                   const std::string& candidate);
bool IsCandidateDir(const std::filesystem::path& below_root);
std::filesystem::path HistoryFile(const std::filesystem::path& experiment_dir);

// A search's race, within the folder of the experiment that it runs on. Rounds count from 1.
std::filesystem::path RaceDir(const std::filesystem::path& experiment_dir);
std::filesystem::path SearchFile(const std::filesystem::path& experiment_dir);
std::filesystem::path RoundDir(const std::filesystem::path& experiment_dir, std::size_t round);
std::filesystem::path RoundFile(const std::filesystem::path& experiment_dir, std::size_t round);
std::filesystem::path FinalistsFile(const std::filesystem::path& root);

// The folder of one run. If the folder exists and is empty, the run is planned but has not begun.
std::filesystem::path RunDir(const std::filesystem::path& experiment_dir, const std::string& arm,
                             std::int64_t seed);
// The seed in a name such as "seed-3". Empty for any other name.
std::optional<std::int64_t> SeedOf(const std::string& folder_name);

std::filesystem::path RecordFile(const std::filesystem::path& run_dir);
std::filesystem::path LogFile(const std::filesystem::path& run_dir);

// InvalidArgument if an experiment's folder of that name would collide with anything else.
absl::Status CheckExperimentName(std::string_view name);

// The names of the folders in `folder`, sorted, without the hidden ones. None if it is missing.
std::vector<std::string> Subfolders(const std::filesystem::path& folder);

// A text that changes whenever the file is written or replaced. Empty if there is no such file.
std::string StampOf(const std::filesystem::path& file);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_LAYOUT_HPP_
