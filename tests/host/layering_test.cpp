// Includes run one way. docs/architecture.md gives the reasons for the order.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/places.hpp"

namespace uelu::host {
namespace {

namespace fs = std::filesystem;

// A folder may include those before it.
const std::vector<std::string> kHostOrder = {"terminal", "study",    "store",  "worker",
                                             "catalog",  "protocol", "plan",   "strategy",
                                             "executor", "import",   "report", "commands"};

struct Include {
  std::string file;
  std::string header;
};

// Every #include "..." under `folder`. Paths are from the project's root.
std::vector<Include> IncludesUnder(const fs::path& folder) {
  constexpr std::string_view kDirective = "#include \"";
  std::vector<Include> includes;
  for (const auto& entry : fs::recursive_directory_iterator(testing::SourceDir() / folder)) {
    if (!entry.is_regular_file()) continue;
    std::ifstream stream(entry.path());
    for (std::string line; std::getline(stream, line);) {
      if (!line.starts_with(kDirective)) continue;
      includes.push_back({entry.path().lexically_relative(testing::SourceDir()),
                          line.substr(kDirective.size(), line.rfind('"') - kDirective.size())});
    }
  }
  EXPECT_FALSE(includes.empty()) << folder;
  return includes;
}

std::size_t RankOf(const std::string& path) {
  const auto holds = [&](const std::string& name) {
    return path.starts_with("host/" + name + "/");
  };
  return std::ranges::find_if(kHostOrder, holds) - kHostOrder.begin();
}

TEST(Layering, EachOfTheHostsFoldersIncludesOnlyEarlierOnes) {
  for (const auto& [file, header] : IncludesUnder("host")) {
    if (file == "host/main.cpp") continue;
    ASSERT_LT(RankOf(file), kHostOrder.size()) << file << " is in no folder of kHostOrder";
    if (header.starts_with("host/")) {
      EXPECT_LE(RankOf(header), RankOf(file)) << file << " includes " << header;
    }
  }
}

TEST(Layering, NothingIncludesWhatDependsOnIt) {
  const std::vector<std::pair<std::string, std::vector<std::string>>> forbidden = {
      {"sdk", {"host/", "plugins/", "tests/"}},
      {"host", {"plugins/", "sdk/train/", "tests/"}},
      {"plugins", {"host/", "tests/"}},
      {"sdk/train/layers", {"sdk/train/backend"}},
      {"plugins/experiments/models", {"sdk/train/backend"}}};
  for (const auto& [folder, prefixes] : forbidden) {
    for (const auto& [file, header] : IncludesUnder(folder)) {
      for (const std::string& prefix : prefixes) {
        EXPECT_FALSE(header.starts_with(prefix)) << file << " includes " << header;
      }
    }
  }
}

}  // namespace
}  // namespace uelu::host
