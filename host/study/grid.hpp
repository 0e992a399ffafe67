// An experiment's tuning grid, and the other training lengths at which its baseline is run.
#ifndef UELU_HOST_STUDY_GRID_HPP_
#define UELU_HOST_STUDY_GRID_HPP_

#include <cstddef>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::host {

// How many steps tuning may extend a list of numbers beyond each of its ends.
inline constexpr int kMostStepsPastAnEdge = 6;

// One tuned setting.
struct GridAxis {
  std::vector<Value> listed;             // in the protocol's order
  std::vector<double> beyond{};          // the numbers that extend the list, at both ends
  std::vector<std::string> followers{};  // the settings that keep their ratio to this one

  const std::string& setting() const { return listed.front().name; }
  // The listed values and those beyond, ascending. Empty unless two or more distinct numbers are
  // listed.
  std::vector<double> Numbers() const;
  bool IsPastTheEdge(const Value& value) const;
  // The number as a value of this setting, with the setting's type.
  Value ValueOf(double number) const;
};

struct Grid {
  std::vector<GridAxis> axes{};  // in the order of Design::tuned
  bool listed_only = false;      // see statistics::TuningProblem
  // Whether `listed_only` is set only because tuning began in release 2, which tried no other
  // values.
  bool is_migrated = false;
  std::size_t most_runs = 0;  // the limit on one arm's tuning runs; 0 for none

  void KeepToTheLists();  // sets `listed_only`, and removes the numbers beyond
  std::size_t CountListed() const;
  bool HasTheListsOf(const Grid& other) const;
  // Whether tuning could try those values of the tuned settings.
  bool Contains(const Settings& candidate) const;
};

// The baseline's runs at other lengths, which tell how much compute a difference is worth.
struct Lengths {
  std::string setting{};  // such as "max_iters"; empty if there are no such runs
  std::vector<double> shares{};
};

// The numbers that extend the list beyond both ends, each end with the step that the list has
// there. They stay within the setting's range, and do not cross 0.
std::vector<double> NumbersBeyond(const std::vector<Value>& listed, const Setting& setting);

// The new value of a follower whose leader has changed from `from` to `to`. A follower is a setting
// that keeps its ratio to another, as a final learning rate does to the initial one.
double Follow(double value, double from, double to);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_GRID_HPP_
