// What a search makes of every shipped activation.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "sdk/formula/graph/simplify.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/scale/shape.hpp"
#include "sdk/formula/text/line.hpp"
#include "tests/plugins/activations/shipped.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/status_matchers.hpp"

namespace uelu::testing {
namespace {

TEST(ShippedShapes, SurviveRescalingAndSimplifying) {
  // Each has an epsilon whose bend some of these gains bring within reach, or push out of it.
  const std::set<std::string> with_epsilons = {"jump_relu", "smu1", "xielu"};
  for (const auto& [name, activation] : ShippedActivations()) {
    if (activation.role != UELU_ROLE_MLP) continue;  // no gain acts on it
    SCOPED_TRACE(name);
    const Formula& f = activation.formula;
    const absl::StatusOr<formula::Shape> shape = formula::ShapeOf(f);
    ASSERT_EQ(shape.ok(), name != "identity") << shape.status();
    if (!shape.ok()) continue;
    for (const Formula& other : {formula::Simplify(f), formula::Rescaled(f, -950, 0.02, 3),
                                 formula::Rescaled(f, 0.0011, -40, -0.002, formula::IsGated(f))})
      EXPECT_NEAR(OrThrow(formula::ShapeOf(other)).fingerprint, shape->fingerprint, 1e-9);
    if (shape->gain == 1 || with_epsilons.contains(name)) continue;
    const formula::Shape scaled = OrThrow(formula::ShapeOf(formula::Rescaled(f, 10, 10, -1)));
    EXPECT_DOUBLE_EQ(10 * scaled.gain, shape->gain);
    EXPECT_LT(formula::Distance(scaled, *shape), 1e-6);
  }
}

TEST(ShippedShapes, AreReadBackFromTheirLines) {
  std::vector<Activation> plugins;
  for (const auto& entry : ShippedActivations()) plugins.push_back(entry.second);
  for (const Activation& activation : plugins) {
    const std::string line = formula::ToLine(activation.formula);
    const Formula read = OrThrow(formula::ParseLine(line, {}, plugins));
    for (const double z : {-2.3, -0.4, 0.6, 3.1}) {
      const double wanted = formula::Sampler(activation.formula).InDouble(z, 0.7).value;
      EXPECT_NEAR(formula::Sampler(read).InDouble(z, 0.7).value, wanted,
                  1e-6 * (1 + std::abs(wanted)))
          << line;
    }
  }
}

}  // namespace
}  // namespace uelu::testing
