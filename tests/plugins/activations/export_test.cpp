// Every shipped activation as PyTorch source and as LaTeX.
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/formula/emit/pytorch_source.hpp"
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
  for (const char* text : {"where(z > 0, log(z), lambda * z) + sqrt(max(z, 0))",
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
    Json& one = cases[name] = {{"upstream", Json::array({kExportedUpstream})},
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
