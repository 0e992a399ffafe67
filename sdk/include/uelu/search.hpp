// A search's race, as a reporter gets it. abi/ext/search.h has the meaning of each field.
#ifndef UELU_SEARCH_HPP_
#define UELU_SEARCH_HPP_

#include <cstdint>
#include <string>
#include <vector>

#include "abi/ext/search.h"
#include "detail/loan.hpp"
#include "formula.hpp"
#include "schema.hpp"

namespace uelu {

struct SearchCandidate {
  std::string name;
  std::string text{};
  Formula formula{};
  std::uint32_t flags = 0;  // UELU_CANDIDATE_*
  double gain = 1;
  double cost = 1;
  std::string origin{};
  std::vector<std::string> parents{};
  std::string published{};
  std::string dropped{};
  std::vector<UeluRungScore> scores{};

  bool Is(std::uint32_t flag) const { return (flags & flag) != 0; }

  const UeluSearchCandidate* Lend(Loan& loan) const {
    return loan.Own(UeluSearchCandidate{
        sizeof(UeluSearchCandidate), flags, name.c_str(), text.c_str(), formula.Lend(loan), gain,
        cost, origin.c_str(), loan.Texts(parents), parents.size(), published.c_str(),
        dropped.c_str(), scores.data(), scores.size()});
  }
  static SearchCandidate Copy(const UeluSearchCandidate* lent) {
    const auto c = detail::ReadStruct(lent, "a search's candidate");
    detail::RequireItems(c.scores, c.score_count);
    return {detail::Text(c.name),
            detail::Text(c.text),
            Formula::Copy(c.formula),
            c.flags,
            c.gain,
            c.cost,
            detail::Text(c.origin),
            detail::CopyTexts(c.parents, c.parent_count),
            detail::Text(c.published),
            detail::Text(c.dropped),
            {c.scores, c.scores + c.score_count}};
  }
};

struct SearchResults {
  std::string experiment;
  std::uint32_t flags = 0;  // UELU_SEARCH_*
  Metric metric{};
  std::vector<std::string> rungs{};
  std::vector<SearchCandidate> candidates{};
  std::int64_t race_runs = 0;
  std::uint32_t results_flags = 0;
  std::uint32_t dataset_flags = 0;
  std::string role = UELU_ROLE_MLP;

  bool Is(std::uint32_t flag) const { return (flags & flag) != 0; }

  const UeluSearch* Lend(Loan& loan) const {
    return loan.Own(UeluSearch{sizeof(UeluSearch), flags, experiment.c_str(), metric.Lend(loan),
                               loan.Texts(rungs), rungs.size(), loan.List(candidates),
                               candidates.size(), race_runs, results_flags, dataset_flags,
                               role.c_str()});
  }
  static SearchResults Copy(const UeluSearch* lent) {
    const auto s = detail::ReadStruct(lent, "a search");
    return {detail::Text(s.experiment),
            s.flags,
            Metric::Copy(s.metric),
            detail::CopyTexts(s.rungs, s.rung_count),
            detail::CopyList<SearchCandidate>(s.candidates, s.candidate_count),
            s.race_runs,
            s.results_flags,
            s.dataset_flags,
            detail::Text(s.role)};
  }
};

}  // namespace uelu

#endif  // UELU_SEARCH_HPP_
