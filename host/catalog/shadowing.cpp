#include "host/catalog/shadowing.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "host/terminal/console.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/status.hpp"

namespace uelu::host {

namespace fs = std::filesystem;

DefiningFile DefiningFile::OfProtocol(const fs::path& file) {
  const bool shipped = std::ranges::any_of(kShippedProtocolFolders, [&](const char* folder) {
    std::error_code ignored;
    return fs::equivalent(file.parent_path(), ShippedProtocolDir() / folder, ignored);
  });
  return {.file = file, .shipped = shipped, .is_protocol = true};
}

absl::StatusOr<bool> Shadows(const DefiningFile& later, const DefiningFile& earlier,
                             std::string_view kind, std::string_view name) {
  const std::string subject = absl::StrCat("the ", kind, " \"", name, "\"");
  if (later.shipped != earlier.shipped) {
    const DefiningFile& users = later.shipped ? earlier : later;
    Notice(absl::StrCat(subject, " in ", users.file.string(), " replaces the shipped one"));
    return !later.shipped;
  }
  if (later.shipped && later.is_protocol != earlier.is_protocol) return later.is_protocol;
  return Invalid(subject, " is in both ", earlier.file.string(), " and ", later.file.string(),
                 "; remove or rename one");
}

bool MayDeriveFrom(const DefiningFile& deriver, const DefiningFile& definition) {
  return definition.shipped || !deriver.shipped;
}

}  // namespace uelu::host
