#include "host/store/library_hash.hpp"

#include <absl/strings/str_cat.h>

#include <map>
#include <set>
#include <utility>

#include "host/study/layout.hpp"
#include "host/terminal/console.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"

namespace uelu::host {

std::string LibraryHash(const std::filesystem::path& library) {
  constexpr std::size_t kDigits = 16;
  static std::map<std::filesystem::path, std::pair<std::string, std::string>> known;
  auto& [stamp, hash] = known[library];
  if (const std::string now = StampOf(library); now != stamp) {
    const absl::StatusOr<std::string> bytes = ReadFile(library);
    const std::string before =
        std::exchange(hash, bytes.ok() ? Sha256Of(*bytes).substr(0, kDigits) : "");
    stamp = now;
    if (!before.empty() && bytes.ok() && hash != before) WarnOfRebuild(library);
  }
  return hash;
}

void WarnOfRebuild(const std::filesystem::path& library) {
  static std::set<std::string> warned;
  if (!warned.insert(library.string() + LibraryHash(library)).second) return;
  Warn(absl::StrCat(
      library.string(),
      " has been rebuilt since earlier runs of this study, which are pooled with the new "
      "ones. If its results changed, raise its `version` or use another --output-root"));
}

}  // namespace uelu::host
