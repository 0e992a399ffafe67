// Cached facts about large files, such as their fingerprint, so that later runs need not read them.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_MEMO_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_MEMO_HPP_

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <uelu/request.hpp>
#include <vector>

#include "plugins/experiments/data/stamp.hpp"

namespace uelu::data {

// A memo is a small file in the data folder. It is valid while the files' Stamp is unchanged.
class Memo {
 public:
  using Facts = std::map<std::string, std::string>;

  // Construct it before reading the files, so that Keep can detect a change during the reading.
  // `question` is the rest of the cache key: everything else that the facts depend on.
  Memo(const Request& request, std::vector<std::filesystem::path> files, std::string_view question);

  // Empty if there is no such memo, or it is damaged.
  std::optional<Facts> Recall() const;
  // Saves the facts, unless the files may have changed since construction or the data folder is
  // read-only.
  void Keep(Facts facts) const;

 private:
  std::vector<std::filesystem::path> files_;
  Stamp stamp_;
  std::filesystem::path path_;  // empty if there is no data folder
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_MEMO_HPP_
