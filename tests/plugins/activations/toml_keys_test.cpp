// What formula::ToTomlKeys writes, a protocol reads back.
#include <absl/strings/str_cat.h>
#include <gtest/gtest.h>

#include <fstream>

#include "host/protocol/protocol.hpp"
#include "host/protocol/setting_value.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/parameters.hpp"
#include "sdk/formula/graph/simplify.hpp"
#include "sdk/formula/text/line.hpp"
#include "tests/plugins/activations/shipped.hpp"
#include "tests/sdk/formula/formulas.hpp"

namespace uelu::host {
namespace {

// The protocol's own names hide all that they can.
void ExpectKeysReadBack(Formula wanted) {
  const testing::ScratchDir dir;
  std::string text;
  for (const char* name : {"mean", "sum", "amax", "relu", "gelu", "silu", "square", "tanh"})
    absl::StrAppend(&text, "activations.", name, ".formula = 'cos(z)'\n");
  absl::StrAppend(&text, "[activations.written]\n", formula::ToTomlKeys(wanted));
  SCOPED_TRACE(text);
  std::ofstream(dir / "mine.toml") << text;
  const ActivationEntry entry = OrThrow(ReadProtocol(dir / "mine.toml")).activations.back();
  std::vector<Value> settings;
  for (const Node& node : entry.settings)
    settings.push_back(
        OrThrow(ReadSetting(formula::ParameterSettings(*entry.formula), "written", node)));
  const Formula found = formula::WithSettings(*entry.formula, Settings(settings));

  for (Parameter& parameter : wanted.parameters) parameter.weight_name.clear();
  EXPECT_EQ(found.parameters, wanted.parameters);
  EXPECT_EQ(formula::Hash(found), formula::Hash(wanted));
}

TEST(TomlKeys, DefineEveryShippedActivation) {
  for (const auto& entry : testing::ShippedActivations()) {
    ExpectKeysReadBack(entry.second.formula);
    ExpectKeysReadBack(formula::Simplify(entry.second.formula));
  }
}

TEST(TomlKeys, DefineAFormulaWhoseTextWouldBeTooLong) {
  std::string line = "m = mean(z); t = s * z; ";
  for (int i = 0; i < 60; ++i) line += "t = sin(t) + m * t; ";
  const Parameter fading{"s", UELU_PARAMETER_SCHEDULED, 2e20, 1e-7, 0, UELU_SCHEDULE_COSINE};
  ExpectKeysReadBack(formula::Parsed(line + "t", {fading}));
}

}  // namespace
}  // namespace uelu::host
