#include "host/study/layout.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>
#include <sys/stat.h>

#include <algorithm>

#include "host/study/names.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

fs::path StudyFile(const fs::path& root) { return root / "study.json"; }
fs::path ArchiveDir(const fs::path& root) { return root / "archive"; }
bool IsArchived(const fs::path& folder) {
  return (folder / "").parent_path().parent_path().filename() == "archive";
}
fs::path SelectionsDir(const fs::path& root) { return root / "selections"; }
fs::path SlurmDir(const fs::path& root) { return root / "slurm"; }

fs::path ExperimentFile(const fs::path& experiment_dir) {
  return experiment_dir / "experiment.json";
}
fs::path ArmsDir(const fs::path& experiment_dir) { return experiment_dir / "runs"; }
fs::path CandidateDir(const fs::path& experiment_dir, const std::string& candidate) {
  return experiment_dir / "tuning" / candidate;
}
bool IsCandidateDir(const fs::path& below_root) {
  return below_root.parent_path().filename() == "tuning";
}
fs::path HistoryFile(const fs::path& experiment_dir) { return experiment_dir / "history.json"; }

fs::path RaceDir(const fs::path& experiment_dir) { return experiment_dir / "race"; }
fs::path SearchFile(const fs::path& experiment_dir) {
  return RaceDir(experiment_dir) / "search.json";
}
fs::path RoundDir(const fs::path& experiment_dir, std::size_t round) {
  return RaceDir(experiment_dir) / absl::StrCat("round-", round);
}
fs::path RoundFile(const fs::path& experiment_dir, std::size_t round) {
  return RoundDir(experiment_dir, round) / "round.json";
}
fs::path FinalistsFile(const fs::path& root) { return root / "finalists.toml"; }

fs::path RunDir(const fs::path& experiment_dir, const std::string& arm, std::int64_t seed) {
  return ArmsDir(experiment_dir) / arm / absl::StrCat("seed-", seed);
}

std::optional<std::int64_t> SeedOf(const std::string& folder_name) {
  std::int64_t seed = 0;
  const bool parsed = absl::SimpleAtoi(absl::StripPrefix(folder_name, "seed-"), &seed);
  return parsed && folder_name == absl::StrCat("seed-", seed) ? std::optional(seed) : std::nullopt;
}

fs::path RecordFile(const fs::path& run_dir) { return run_dir / "run.json"; }
fs::path LogFile(const fs::path& run_dir) { return run_dir / "run.log"; }

absl::Status CheckExperimentName(std::string_view name) {
  UELU_RETURN_IF_ERROR(CheckName(name));
  if (AmongNames(name, {"tables", "figures", "archive", "slurm", "selections"}) ||
      AmongNames(fs::path(name).extension().string(), {".csv", ".json", ".tex", ".html", ".pdf"})) {
    return Invalid("\"", name,
                   "\" cannot name an experiment, since the output folder uses such a name itself");
  }
  return absl::OkStatus();
}

std::vector<std::string> Subfolders(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    std::string name = entry.path().filename();
    if (!name.starts_with('.') && entry.is_directory(ignored)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  return names;
}

std::string StampOf(const fs::path& file) {
  struct stat about{};
  if (stat(file.c_str(), &about) != 0) return "";
  return absl::StrCat(about.st_ino, " ", about.st_size, " ", about.st_ctim.tv_sec, " ",
                      about.st_ctim.tv_nsec);
}

}  // namespace uelu::host
