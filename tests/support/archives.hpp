// Archives for tests to read.
#ifndef UELU_TESTS_SUPPORT_ARCHIVES_HPP_
#define UELU_TESTS_SUPPORT_ARCHIVES_HPP_

#include <string>
#include <utility>
#include <vector>

namespace uelu::testing {

using ArchiveEntries = std::vector<std::pair<std::string, std::string>>;  // names and contents

std::string Zip(const ArchiveEntries& entries);
std::string TarGz(const ArchiveEntries& entries);
// `filter` is "gzip", "bzip2", "xz" or "zstd".
std::string Compressed(const char* filter, const std::string& content);

}  // namespace uelu::testing

#endif  // UELU_TESTS_SUPPORT_ARCHIVES_HPP_
