#include "host/store/conflicts.hpp"

#include <absl/strings/str_cat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <set>

#include "host/store/seen.hpp"
#include "host/store/stale_events.hpp"
#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

fs::path NewArchive(const fs::path& root) {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y-%m-%dT%H-%M-%SZ", std::gmtime(&now));
  fs::path archive = ArchiveDir(root) / stamp.data();
  for (int n = 2; Exists(archive); ++n)
    archive = ArchiveDir(root) / absl::StrCat(stamp.data(), "-", n);
  return archive;
}

bool IsInsideOne(const fs::path& path, const Conflicts& conflicts) {
  for (fs::path above = path.parent_path(); !above.empty(); above = above.parent_path()) {
    if (conflicts.folders.contains(above)) return true;
  }
  return false;
}

absl::Status CopyRecords(const fs::path& root, const Conflicts& conflicts,
                         const fs::path& archive) {
  std::set<fs::path> experiments;
  std::set<fs::path> staying;  // the ancestors of the folders that are moved
  for (const auto& [folder, difference] : conflicts.folders) {
    experiments.insert(*folder.begin());
    if (IsInsideOne(folder, conflicts)) continue;
    for (fs::path above = folder.parent_path(); !above.empty(); above = above.parent_path())
      staying.insert(above);
  }
  for (const fs::path& name : experiments)
    UELU_RETURN_IF_ERROR(RecordSeen(root / name, Occasion::kOther));
  for (const fs::path& folder : staying) {
    for (const fs::path& file : {HistoryFile(folder), ExperimentFile(folder)}) {
      if (const absl::StatusOr<std::string> text = ReadFile(root / file); text.ok())
        UELU_RETURN_IF_ERROR(WriteFile(archive / file, *text));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status Refusal(const fs::path& root, const Conflicts& conflicts) {
  std::string message =
      absl::StrCat(root.string(), " holds runs that are not comparable with these:");
  for (const auto& [folder, difference] : conflicts.folders) {
    if (!IsInsideOne(folder, conflicts))
      absl::StrAppend(&message, "\n  ", folder.string(), ": ", difference);
  }
  return Invalid(message, "\nChoose another --output-root, or add --force to move them to ",
                 ArchiveDir(root).string(),
                 conflicts.any_of_code
                     ? ". If the code gives the same results as before, add --results-unchanged"
                     : "");
}

absl::Status Archive(const fs::path& root, const Conflicts& conflicts) {
  for (const fs::path& run : conflicts.running) {
    if (!IsInsideOne(run, conflicts) && !conflicts.folders.contains(run)) continue;
    return Invalid("cannot archive ", (root / run).string(),
                   ", which another uelu-host is running; stop that one first");
  }
  const fs::path archive = NewArchive(root);
  UELU_RETURN_IF_ERROR(CopyRecords(root, conflicts, archive));
  for (const auto& [folder, difference] : conflicts.folders) {
    if (IsInsideOne(folder, conflicts)) continue;
    UELU_RETURN_IF_ERROR(MakeFolder((archive / folder).parent_path()));
    if (rename((root / folder).c_str(), (archive / folder).c_str()) != 0) {
      return Unavailable("cannot archive ", (root / folder).string(), ": ", std::strerror(errno));
    }
    Notice(absl::StrCat("moved ", folder.string(), " to ", (archive / folder).string(), ": ",
                        difference));
  }
  RemoveStaleEvents(root);
  return absl::OkStatus();
}

}  // namespace uelu::host
