#include "host/store/stale_events.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <system_error>

#include "host/study/layout.hpp"
#include "sdk/base/event_files.hpp"
#include "sdk/base/files.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// Works on `folder` within `logdir`, and all below it. Returns whether that left it empty, in which
// case it is deleted too.
bool RemoveStaleEventsBelow(const fs::path& root, const fs::path& logdir, const fs::path& folder) {
  std::error_code ignored;
  if (fs::is_symlink(logdir / folder, ignored)) return false;
  bool removed = false;
  const fs::path arm = folder.parent_path();
  const std::optional<std::int64_t> seed = SeedOf(folder.filename());
  if (seed && !Exists(RecordFile(RunDir(root / arm.parent_path(), arm.filename(), *seed)))) {
    for (const fs::path& file : OwnEventFiles(logdir, folder)) removed |= fs::remove(file, ignored);
  }
  for (const std::string& name : Subfolders(logdir / folder))
    removed |= RemoveStaleEventsBelow(root, logdir, folder / name);
  return removed && fs::remove(logdir / folder, ignored);
}

}  // namespace

void RemoveStaleEvents(const fs::path& root, const fs::path& report_dir) {
  const fs::path logdir = report_dir / kTensorBoard;
  for (const std::string& experiment : Subfolders(logdir))
    RemoveStaleEventsBelow(root, logdir, experiment);
}

void RemoveStaleEvents(const fs::path& root) {
  RemoveStaleEvents(root, root);
  for (const std::string& name : Subfolders(SelectionsDir(root)))
    RemoveStaleEvents(root, SelectionsDir(root) / name);
}

}  // namespace uelu::host
