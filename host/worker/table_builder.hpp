// Gathering a table from rows that need not share their columns.
#ifndef UELU_HOST_WORKER_TABLE_BUILDER_HPP_
#define UELU_HOST_WORKER_TABLE_BUILDER_HPP_

#include <cstddef>
#include <string>
#include <uelu/results.hpp>
#include <unordered_map>
#include <utility>
#include <vector>

namespace uelu::host {

// Table::Append moves every cell when a row brings a new column, which is too slow for a wide
// table.
class TableBuilder {
 public:
  explicit TableBuilder(std::string name) : name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  void Append(const Row& row);
  Table Build() const;

 private:
  std::string name_;
  std::unordered_map<std::string, std::size_t> indices_;  // of the columns
  std::vector<std::vector<std::pair<std::size_t, double>>> rows_;
};

}  // namespace uelu::host

#endif  // UELU_HOST_WORKER_TABLE_BUILDER_HPP_
