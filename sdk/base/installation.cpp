#include "sdk/base/installation.hpp"

#include <absl/strings/strip.h>

namespace uelu {

namespace fs = std::filesystem;

std::string_view Version() { return UELU_VERSION; }

fs::path HostExecutable() {
  // Linux appends " (deleted)" to the link once a rebuild has replaced the file.
  static const fs::path kExecutable =
      absl::StripSuffix(fs::read_symlink("/proc/self/exe").string(), " (deleted)");
  return kExecutable;
}

fs::path InstallPrefix() { return HostExecutable().parent_path().parent_path(); }
fs::path ShippedPluginDir() { return InstallPrefix() / "lib/uelu"; }
fs::path ShippedProtocolDir() { return InstallPrefix() / "share/uelu/protocols"; }

}  // namespace uelu
