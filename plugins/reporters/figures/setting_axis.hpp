// An axis for the values of one of an experiment's settings.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_SETTING_AXIS_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_SETTING_AXIS_HPP_

#include <map>
#include <string>
#include <vector>

#include "plugins/reporters/analysis/study.hpp"
#include "plugins/reporters/figures/figure.hpp"

namespace uelu::reporters {

// Numbers are placed by value, on a log scale if they span enough. Other values are evenly spaced.
class SettingAxis {
 public:
  SettingAxis(const std::string& label, const std::vector<Value>& values);

  const Axis& axis() const { return axis_; }
  bool Varies() const { return high_ > low_; }

  // `value` must be one that the constructor was given. `shift` moves the position by that share of
  // the axis's length, to keep several marks at one value apart.
  double PositionOf(const Value& value, double shift = 0) const;

 private:
  Axis axis_;
  std::map<std::string, double> positions_;
  double low_ = 0;
  double high_ = 0;
};

// A "!" to the right of a point, for diverged or unstable runs.
Note WarningMark(const Point& point, const ArmReport& arm);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_SETTING_AXIS_HPP_
