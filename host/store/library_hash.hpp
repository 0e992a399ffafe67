// Telling one build of an experiment's library from another.
#ifndef UELU_HOST_STORE_LIBRARY_HASH_HPP_
#define UELU_HOST_STORE_LIBRARY_HASH_HPP_

#include <filesystem>
#include <string>

namespace uelu::host {

// The start of the file's SHA-256, which is computed again only once the file changes. Empty if it
// cannot be read.
std::string LibraryHash(const std::filesystem::path& library);

// Says, once for each library and build, that earlier runs came from another build.
void WarnOfRebuild(const std::filesystem::path& library);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_LIBRARY_HASH_HPP_
