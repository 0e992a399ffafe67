// The values at which an experiment may be run besides its own: to tune it, or at other lengths.
#ifndef UELU_HOST_STUDY_GRID_HPP_
#define UELU_HOST_STUDY_GRID_HPP_

#include <cstddef>
#include <string>
#include <uelu/setting.hpp>
#include <vector>

namespace uelu::host {

// The most steps by which a list of numbers goes on past each of its edges.
inline constexpr int kMostStepsPastAnEdge = 6;

// One tuned setting.
struct GridAxis {
  std::vector<Value> listed;             // in the protocol's order
  std::vector<double> beyond{};          // the numbers by which the list may go on, on either side
  std::vector<std::string> followers{};  // the settings that keep their ratio to this one

  const std::string& setting() const { return listed.front().name; }
  // The listed values and those beyond, ascending. Empty unless they are two numbers or more.
  std::vector<double> Numbers() const;
  bool IsPastTheEdge(const Value& value) const;
  // The setting's value that is that number.
  Value ValueOf(double number) const;
};

struct Grid {
  std::vector<GridAxis> axes{};  // in the order of Design::tuned
  bool listed_only = false;      // see statistics::TuningProblem
  // Whether it is listed only because its tuning began in a release that knew no other kind.
  bool is_migrated = false;
  std::size_t most_runs = 0;  // for one arm, as in statistics::TuningProblem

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

// The numbers by which those values go on past both edges, with the step that they have there. They
// stay within the setting's range, and do not cross 0.
std::vector<double> NumbersBeyond(const std::vector<Value>& listed, const Setting& setting);

// The value of a setting that keeps its ratio to another, which has moved `from` one value `to`
// another.
double Follow(double value, double from, double to);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_GRID_HPP_
