// How an experiment's runs are chosen and judged. abi/reporter.h has the meaning of each field.
#ifndef UELU_DESIGN_HPP_
#define UELU_DESIGN_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "abi.h"
#include "detail/loan.hpp"

namespace uelu {

struct Design {
  std::vector<std::int64_t> seeds{};
  std::int64_t first_look = 0;
  std::int64_t comparisons = 0;
  std::string baseline{};
  double margin = 0;
  std::int64_t seeds_when_reported = 0;
  std::vector<std::string> tuned{};
  std::vector<std::int64_t> tune_seeds{};
  std::string sweep{};
  std::string sweep_setting{};

  bool IsSequential() const { return first_look > 0; }
  bool IsTuned() const { return !tuned.empty(); }
  // Whether some of its runs depend on the results of others.
  bool IsAdaptive() const { return IsSequential() || IsTuned(); }

  bool operator==(const Design&) const = default;

  const UeluDesign* Lend(Loan& loan) const {
    return loan.Own(UeluDesign{sizeof(UeluDesign), 0, seeds.data(), seeds.size(), first_look,
                               comparisons, baseline.c_str(), margin, seeds_when_reported,
                               loan.Texts(tuned), tuned.size(), tune_seeds.data(),
                               tune_seeds.size(), sweep.c_str(), sweep_setting.c_str()});
  }
  static Design Copy(const UeluDesign* lent) {
    const auto d = detail::ReadStruct(lent, "a design");
    detail::RequireItems(d.seeds, d.seed_count);
    detail::RequireItems(d.tune_seeds, d.tune_seed_count);
    return {{d.seeds, d.seeds + d.seed_count},
            d.first_look,
            d.comparisons,
            detail::Text(d.baseline),
            d.margin,
            d.seeds_when_reported,
            detail::CopyTexts(d.tuned, d.tuned_count),
            {d.tune_seeds, d.tune_seeds + d.tune_seed_count},
            detail::Text(d.sweep),
            detail::Text(d.sweep_setting)};
  }
};

}  // namespace uelu

#endif  // UELU_DESIGN_HPP_
