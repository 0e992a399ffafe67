// Every shipped activation as PyTorch source and as LaTeX.
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/formula/emit/pytorch_source.hpp"
#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"
#include "sdk/formula/text/json.hpp"
#include "sdk/formula/text/latex_source.hpp"
#include "tests/plugins/activations/shipped.hpp"
#include "tests/sdk/formula/formulas.hpp"
#include "tests/support/oracle.hpp"

namespace uelu::testing {
namespace {

using Floats = std::vector<float>;

// One row, with the kinks of the shipped activations.
const Floats kExportedZ = {-6, -3, -1.25, -1, -0.5, -0.1F, 0, 0.3F, 0.5, 1, 1.25, 3, 6};
const Floats kExportedU = {0.5, -2, 1, 0.25, -0.75, 3, 0.1F, -1, 2, 1.5, -0.5, 7, -3};
const Floats kExportedUpstream = {1, -0.5, 0.25, 2, -1, 0.75, 1.5, -2, 0.5, 1, -0.25, 0.1F, 1};

// Two sites, whose values differ from channel to channel. They are exact in float32, so that
// rounding does not decide on which side of a kink an input lies.
formula::Learned AsIfLearned(const Formula& formula) {
  formula::Learned learned{formula, {{}, {}}};
  const std::vector<double> typical = formula::TypicalValues(formula);
  for (std::size_t i = 0; i < typical.size(); ++i) {
    const Parameter& parameter = formula.parameters[i];
    Floats values(parameter.scope == UELU_SCOPE_CHANNEL ? kExportedZ.size() : 1);
    learned.sites[0].emplace_back(values.size(), 9);
    for (std::size_t c = 0; c < values.size(); ++c)
      values[c] = (std::ceil(64 * typical[i]) + 2 * c) / 64;
    learned.sites[1].push_back(values);
  }
  return learned;
}

std::map<std::string, std::vector<double>> KernelResults(const formula::Learned& learned) {
  const Formula& formula = learned.formula;
  std::vector<std::vector<double>> sums;
  std::vector<formula::Binding> bindings;
  for (const Floats& values : learned.sites[1]) {
    bindings.push_back({values.data(),
                        values.size() > 1 ? formula::Varies::kByColumn : formula::Varies::kNever,
                        sums.emplace_back(values.size()).data()});
  }
  Floats y = kExportedZ, dz = y, du = y;
  const formula::Kernel kernel(formula);
  const formula::Tile row{1, std::ssize(y)};
  kernel.Forward(row, bindings, {kExportedZ.data(), kExportedU.data()}, y.data());
  kernel.Backward(row, bindings, {kExportedZ.data(), kExportedU.data()}, kExportedUpstream.data(),
                  {dz.data(), du.data()});

  std::map<std::string, std::vector<double>> results = {{"y", {y.begin(), y.end()}},
                                                        {"z", {dz.begin(), dz.end()}}};
  if (formula::IsGated(formula)) results["u"] = {du.begin(), du.end()};
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const Parameter& parameter = formula.parameters[i];
    if (parameter.kind != UELU_PARAMETER_TRAINABLE) continue;
    for (std::size_t c = 0; parameter.lower_bound && c < sums[i].size(); ++c)
      sums[i][c] *=
          -std::expm1(*parameter.lower_bound - learned.sites[1][i][c]);  // softplus's slope
    results["weight_" + parameter.name] = sums[i];
  }
  return results;
}

TEST(Export, PyTorchGivesOurKernelsValuesAndGradients) {
  UELU_SKIP_WITHOUT_PYTHON();
  std::map<std::string, formula::Learned> all;
  for (const auto& [name, activation] : ShippedActivations())
    all[name] = AsIfLearned(activation.formula);
  // Plain autograd would give NaN on a branch not taken or after an overflow, and split a tie.
  for (const char* text : {"where(z > 0, log(z), lambda * z) + sqrt(max(z, 0))",
                           "where(z > 0, z^lambda + z * log(z) + tanh(z + log(z)), 0)",
                           "where(z > 0, z^1.5, 0) + z^stop_gradient(grad) + max(z, 0)^lambda",
                           "where(z == 0, 1, sin(lambda * z) / z) + abs(z)",
                           "tanh(lambda * exp(40 * z)) + z / (1 + exp(-40 * z))",
                           "where(mean(z) > 9, amax(log(z - 0.2) + z), z)",
                           "max(z, z^2) + min(z, 3) + max(0, z) + clamp(z, grad, 2 - grad)",
                           "z * stop_gradient(sigmoid(lambda * z)) + (z > grad)",
                           "clamp(1, z, lambda) + 2^z + min(1, z) * (z > _1)",
                           "sum(2) * mean(lambda) + amax(z) - -z", "grad", "3"}) {
    all[absl::StrCat("odd", all.size())] = AsIfLearned(formula::Parsed(
        text, {formula::Trainable("lambda", 2), {"_1"}, formula::Trainable("grad", 1)}));
  }

  const ScratchDir dir;
  Json cases;
  for (const auto& [name, learned] : all) {
    dir.Write(name + ".py",
              formula::PyTorchSource(OrThrow(formula::Learned::Parse(learned.Serialise()))));
    Json& one = cases[name] = {
        {"upstream", Json::array({kExportedUpstream})},
        {"true_gradient", !absl::StrContains(formula::ToText(learned.formula), "stop_gradient")},
        {"compiled", name == "tuelu" || name == "solu" || name == "swiglu"}};
    one["inputs"].push_back(Json::array({kExportedZ}));
    if (formula::IsGated(learned.formula)) one["inputs"].push_back(Json::array({kExportedU}));
  }
  dir.Write("cases.json", cases.dump());
  const Json found = Json::parse(AskOracle("exported.py", {dir.path()}));
  for (const auto& [name, learned] : all) {
    for (const auto& [what, ours] : KernelResults(learned)) {
      const std::vector<double> theirs = found.at(name).at(what);
      ASSERT_EQ(theirs.size(), ours.size()) << name << " " << what;
      for (std::size_t i = 0; i < ours.size(); ++i)
        EXPECT_NEAR(theirs[i], ours[i], 2e-5 * std::max(1.0, std::abs(ours[i])))
            << name << " " << what << " " << i;
    }
  }
}

// tests/oracle/exported_module.py has the cases, which share one start of Python.
TEST(Export, TheFileWorksWithPyTorchsToolsAndOtherPeoplesModels) {
  UELU_SKIP_WITHOUT_PYTHON();
  const Parameter shared{
      .name = "beta", .kind = UELU_PARAMETER_TRAINABLE, .value = 1.5, .lower_bound = 0.25};
  const Parameter per_site{
      .name = "alpha", .kind = UELU_PARAMETER_TRAINABLE, .value = 0.5, .scope = UELU_SCOPE_LAYER};
  const Parameter per_channel{.name = "gain",
                              .kind = UELU_PARAMETER_TRAINABLE,
                              .value = 1,
                              .scope = UELU_SCOPE_CHANNEL,
                              .spread = 0.1};
  const Parameter scheduled{
      .name = "leak", .kind = UELU_PARAMETER_SCHEDULED, .value = 0.5, .end_value = 0.25};
  const Formula whole = formula::Parsed("z * sigmoid(beta * z)", {shared});
  const Formula sited = formula::Parsed("z * sigmoid(beta * z) + alpha * z", {shared, per_site});
  const std::map<std::string, formula::Learned> files = {
      {"plain", {formula::Parsed("z * normal_cdf(z)", {})}},
      {"trainable",
       {formula::Parsed("where(z > 0, gain * z^beta, alpha * expm1(z)) + leak * z",
                        {shared, per_site, per_channel, scheduled})}},
      {"gated", {formula::Parsed("z * sigmoid(beta * z) * tanh(u)", {shared})}},
      {"reducing", {formula::Parsed("alpha * z / sqrt(mean(z^2) + beta)", {shared, per_site})}},
      {"swiglu", {formula::Parsed("z * sigmoid(z) * u", {})}},
      {"learned_whole", {whole, {{{0.75}}, {{0.75}}}}},
      {"learned_sites", {sited, {{{0.75}, {1}}, {{0.75}, {2}}}}}};
  const ScratchDir dir;
  for (const auto& [name, learned] : files)
    dir.Write(name + ".py", formula::PyTorchSource(learned));
  dir.Write("norm.py", formula::PyTorchSource({whole}, UELU_ROLE_NORM));
  EXPECT_EQ(AskOracle("exported_module.py", {dir.path()}), "passed\n");
}

TEST(Export, LatexReadsAsMathematicsAndCompiles) {
  EXPECT_EQ(
      OrThrow(formula::LatexSource(
          formula::Parsed("(z + 1)^2 * sigmoid(alpha_p * u) / 1e-9", {{"alpha_p"}}))),
      R"(f(z, u) = \frac{\left(z + 1\right)^{2} \, \sigma\left(\alpha_{p} \, u\right)}{10^{-9}})");
  if (FindProgram("pdflatex").empty()) GTEST_SKIP() << "there is no pdflatex";
  std::string document = R"(\documentclass{article}\usepackage{amsmath}\begin{document})";
  for (const auto& [name, activation] : ShippedActivations())
    absl::StrAppend(&document, "\\[ ", OrThrow(formula::LatexSource(activation.formula)), " \\]\n");
  const ScratchDir dir;
  dir.Write("all.tex", document + "\\end{document}\n");
  const ProgramOutput output =
      OrThrow(RunProgram({"pdflatex", {"-halt-on-error", "all.tex"}, dir.path()}));
  EXPECT_TRUE(output.exit.ok()) << output.out;
}

}  // namespace
}  // namespace uelu::testing
