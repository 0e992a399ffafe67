// The wall-clock time at which each step of a run was measured, across all its attempts.
#ifndef UELU_HOST_STORE_WALL_TIMES_HPP_
#define UELU_HOST_STORE_WALL_TIMES_HPP_

#include <set>
#include <string>
#include <string_view>
#include <uelu/results.hpp>
#include <utility>
#include <vector>

namespace uelu::host {

// A resumed run records all its rows again at once. So a step keeps the time that an earlier
// attempt gave it, for as long as the rows repeat that attempt's.
class WallTimes {
 public:
  struct Step {
    double step = 0;
    double unix_seconds = 0;
    std::string checksum{};  // of the step's first row
  };

  WallTimes() = default;
  explicit WallTimes(std::vector<Step> earlier) : steps_(std::move(earlier)) {}

  // Takes a row of any table as it arrives. `axis` is the column that has the row's step.
  void Note(const Row& row, std::string_view axis, double unix_seconds);

  // This attempt's steps, and then those of earlier attempts that it may yet repeat.
  const std::vector<Step>& steps() const { return steps_; }

  // The times, as the table UELU_TABLE_WALL_TIMES.
  Table ToTable() const;

 private:
  std::vector<Step> steps_;
  std::set<double> noted_;  // the steps of this attempt, which are the first of `steps_`
};

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_WALL_TIMES_HPP_
