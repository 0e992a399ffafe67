// Where this copy of uelu is. A build tree has the layout of an installation.
#ifndef UELU_SDK_BASE_INSTALLATION_HPP_
#define UELU_SDK_BASE_INSTALLATION_HPP_

#include <array>
#include <filesystem>
#include <string_view>

namespace uelu {

std::string_view Version();

std::filesystem::path HostExecutable();  // <prefix>/bin/uelu-host
std::filesystem::path InstallPrefix();
std::filesystem::path ShippedPluginDir();    // <prefix>/lib/uelu
std::filesystem::path ShippedProtocolDir();  // <prefix>/share/uelu/protocols

// The folders that hold shipped protocols, relative to ShippedProtocolDir.
inline constexpr std::array kShippedProtocolFolders = {"", "future/", "studies/"};

}  // namespace uelu

#endif  // UELU_SDK_BASE_INSTALLATION_HPP_
