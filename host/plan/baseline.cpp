#include "host/plan/baseline.hpp"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <set>

#include "host/catalog/names.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"
#include "sdk/formula/parameters.hpp"

namespace uelu::host {

bool IsBaseline(const Listed<ReporterPlugin>& reporter, std::string_view setting) {
  return reporter.shipped && setting == kBaseline;
}

absl::StatusOr<std::string> FindBaseline(const std::vector<Offer>& offers,
                                         const std::string& typed) {
  for (const Offer& offer : offers) {
    const Activation& activation = offer.activation;
    if (AmongNames(typed, {activation.name, activation.label})) return typed;
    // The arm of a sweep, which may have been an earlier command's.
    for (const Setting& swept : formula::ParameterSettings(activation.formula)) {
      for (const std::string& start : {absl::StrCat(activation.name, "_", swept.name(), "_"),
                                       absl::StrCat(activation.label, " (", swept.name(), " = ")}) {
        if (absl::StartsWithIgnoreCase(typed, start)) return typed;
      }
    }
  }
  UELU_ASSIGN_OR_RETURN(const Offer* offer, FindOffer(offers, typed));
  return offer->activation.name;
}

absl::StatusOr<std::string> FindBaseline(const Study& study, const std::string& typed) {
  std::set<std::string> names;
  for (const ExperimentResults& experiment : study.experiments) {
    for (const Arm& arm : experiment.arms) {
      if (AmongNames(typed, {arm.name, arm.label})) return typed;
      names.insert(arm.name);
    }
  }
  for (const auto& [alias, name] : study.activation_aliases) {
    if (SameName(typed, alias) && names.contains(name)) return name;
  }
  return absl::NotFoundError(
      absl::StrCat("the results have no activation \"", typed, "\"",
                   Suggestion(typed, std::vector(names.begin(), names.end()))));
}

}  // namespace uelu::host
