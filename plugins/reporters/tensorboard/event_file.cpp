#include "plugins/reporters/tensorboard/event_file.hpp"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "sdk/base/event_files.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::reporters {
namespace {

namespace fs = std::filesystem;

// Appends the records that the file lacks. Returns false, and writes nothing, if the file has
// something that does not belong there.
bool AppendMissing(const fs::path& path, const std::vector<std::string>& records,
                   bool more_may_come) {
  const std::string old = ReadFile(path).value_or("");
  std::string_view torn = old;  // what a killed call wrote of its last record
  std::multiset<std::string_view> unmatched;
  while (const std::optional<std::string_view> record = TakeRecord(torn)) unmatched.insert(*record);
  std::string missing;
  for (const std::string& record : records) {
    if (unmatched.extract(record).empty()) missing += record;
  }
  if (missing.empty()) return more_may_come || (unmatched.empty() && torn.empty());
  if (!unmatched.empty() || !missing.starts_with(torn)) return false;
  std::ofstream file(path, std::ios::binary | std::ios::app);
  if (!(file << std::string_view(missing).substr(torn.size()) << std::flush))
    throw std::runtime_error("cannot write " + path.string());
  return true;
}

}  // namespace

void UpdateEventFile(const fs::path& logdir, const fs::path& run, std::span<const Event> events,
                     bool more_may_come) {
  std::vector<fs::path> old = OwnEventFiles(logdir, run);
  std::vector<std::string> records;
  if (!events.empty()) records.push_back(VersionRecord(events.front().wall_time));
  for (const Event& event : events) records.push_back(ScalarsRecord(event));
  if (old.size() == 1 && AppendMissing(old.front(), records, more_may_come)) return;

  if (!events.empty()) {
    const double latest = std::ranges::max_element(events, {}, &Event::wall_time)->wall_time;
    const fs::path path = logdir / run / EventFileName(run, latest);
    OrThrow(WriteFile(path, absl::StrJoin(records, "")));
    std::erase(old, path);
  }
  for (const fs::path& path : old) fs::remove(path);
}

}  // namespace uelu::reporters
