// Making plans from a protocol's text and a catalog that is written out, with no library loaded.
#ifndef UELU_TESTS_HOST_PLAN_PLANNING_HPP_
#define UELU_TESTS_HOST_PLAN_PLANNING_HPP_

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "host/plan/plan.hpp"
#include "sdk/base/status.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/places.hpp"

namespace uelu::host {

inline Listed<Activation> ShippedActivation(const std::string& name, const Formula& formula) {
  return {{name, name, {}, formula}, {.file = "/shipped/" + name + ".so", .shipped = true}};
}

// Has the activations relu and leaky, and the experiment plugin fit.
class Planning : public ::testing::Test {
 protected:
  Planning() {
    catalog.activations = {
        ShippedActivation("relu", formula::Parsed("max(z, 0)")),
        ShippedActivation(
            "leaky", formula::Parsed("max(z, slope * z)", {{.name = "slope", .value = 0.125}}))};
    catalog.experiments = {
        {{.name = "fit",
          .help = "",
          .version = 1,
          .settings = {Setting::Number("lr", 0.5, "").Above(0), Setting::Integer("steps", 10, "")},
          .schema = {"step", "Step", "curve.csv", {}, {{"loss"}}}},
         {.file = "/shipped/fit.so", .shipped = true}}};
  }

  absl::StatusOr<Study> PlanOf(const std::string& text, const Selection& selection = {},
                               const std::vector<std::string>& overrides = {}) const {
    UELU_ASSIGN_OR_RETURN(const Protocol protocol, ReadProtocol(dir.Write("p.toml", text)));
    return PlanStudy(protocol, catalog, {selection, overrides});
  }

  static constexpr const char* kStudy = R"(seeds = [1, 2]
[experiments.first]
plugin = "fit"
[activations.relu]
[activations.leaky]
)";

  testing::ScratchDir dir;
  Catalog catalog;
};

}  // namespace uelu::host

#endif  // UELU_TESTS_HOST_PLAN_PLANNING_HPP_
