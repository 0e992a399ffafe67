// Reading one table of a protocol, with each value's type checked.
#ifndef UELU_HOST_PROTOCOL_TABLE_READER_HPP_
#define UELU_HOST_PROTOCOL_TABLE_READER_HPP_

#include <absl/status/status.h>

#include <optional>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

#include "host/protocol/node.hpp"

namespace uelu::host {

// A key that is missing or has a wrong value reads as empty, and the fault is kept for Finish. So
// call Finish before acting on what was read.
class TableReader {
 public:
  explicit TableReader(const Node& table);

  const Node* Find(const std::string& key);
  const Node* Text(const std::string& key);
  std::string TextOr(const std::string& key, const std::string& fallback);
  // The value of the key that `setting` names.
  std::optional<Value> Read(const Setting& setting);

  // The items of a list, or else the one value.
  std::vector<Node> Items(const std::string& key);
  std::vector<Node> Texts(const std::string& key);
  // The entries of a table.
  std::vector<Node> Entries(const std::string& key);

  void Check(const absl::Status& status) { fault_.Update(status); }

  // The first fault. A key that was never looked up counts as one, and is reported first.
  absl::Status Finish() const;

 private:
  const Node& table_;
  std::vector<std::string> known_;
  absl::Status fault_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_PROTOCOL_TABLE_READER_HPP_
