// What an experiment measures. abi/experiment.h has the meaning of each field.
#ifndef UELU_SCHEMA_HPP_
#define UELU_SCHEMA_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"

namespace uelu {

struct Metric {
  std::string name;
  std::string label{};
  std::uint32_t flags = 0;  // UELU_METRIC_*
  std::int64_t decimals = 4;
  std::string figure{};

  bool Is(std::uint32_t flag) const { return (flags & flag) != 0; }

  const UeluMetric* Lend(Loan& loan) const {
    return loan.Own(UeluMetric{sizeof(UeluMetric), flags, name.c_str(), label.c_str(),
                               figure.c_str(), decimals});
  }
  static Metric Copy(const UeluMetric* lent) {
    const auto m = detail::ReadStruct(lent, "a metric");
    return {detail::Text(m.name), detail::Text(m.label), m.flags, m.decimals,
            detail::Text(m.figure)};
  }
};

struct Schema {
  std::string step_name;
  std::string step_label;
  std::string curve_file;
  std::vector<Metric> curve_metrics;
  std::vector<Metric> final_metrics;

  const UeluSchema* Lend(Loan& loan) const {
    return loan.Own(UeluSchema{sizeof(UeluSchema), 0, step_name.c_str(), step_label.c_str(),
                               curve_file.c_str(), loan.List(curve_metrics), curve_metrics.size(),
                               loan.List(final_metrics), final_metrics.size()});
  }
  static Schema Copy(const UeluSchema* lent) {
    const auto s = detail::ReadStruct(lent, "a schema");
    return {detail::Text(s.step_name), detail::Text(s.step_label), detail::Text(s.curve_file),
            detail::CopyList<Metric>(s.curve_metrics, s.curve_metric_count),
            detail::CopyList<Metric>(s.final_metrics, s.final_metric_count)};
  }
};

}  // namespace uelu

#endif  // UELU_SCHEMA_HPP_
