#include "plugins/experiments/data/stamp.hpp"

#include <absl/strings/str_cat.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <set>

#include "sdk/base/digest.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr std::time_t kSecondsToSettle = 2;

std::vector<fs::path> EntriesWithin(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code ignored;
  std::set<fs::path> visited = {fs::canonical(folder, ignored)};
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink, ignored),
       end;
       entry != end; entry.increment(ignored)) {
    entries.push_back(entry->path());
    // Links may make a loop.
    if (entry->is_directory(ignored) && !visited.insert(fs::canonical(*entry, ignored)).second)
      entry.disable_recursion_pending();
  }
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

Stamp StampOf(const std::vector<fs::path>& paths) {
  const std::time_t now = std::time(nullptr);
  Sha256 digest;
  bool is_settled = true;
  // Returns whether the path is a folder.
  const auto add = [&](const fs::path& path) {
    struct stat status{};
    digest.Add(path.native()).Add("\n");
    if (stat(path.c_str(), &status) != 0) return false;
    if (S_ISDIR(status.st_mode)) return true;
    // The ctime reveals an edit even if the mtime was set back afterwards.
    digest.Add(absl::StrCat(status.st_size, " ", status.st_mtim.tv_sec, ".", status.st_mtim.tv_nsec,
                            " ", status.st_ctim.tv_sec, ".", status.st_ctim.tv_nsec, "\n"));
    is_settled = is_settled && std::abs(now - status.st_mtim.tv_sec) > kSecondsToSettle;
    return false;
  };
  for (const fs::path& path : paths) {
    if (add(path)) std::ranges::for_each(EntriesWithin(path), add);
  }
  return {digest.Finish(), is_settled};
}

}  // namespace uelu::data
