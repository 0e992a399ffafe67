#include "sdk/formula/audit.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <uelu/scalar.hpp>

#include "sdk/formula/sampler.hpp"

namespace uelu::formula {
namespace {

constexpr double kStep = 1e-6;
constexpr double kDifferenceTolerance = 1e-4;
constexpr double kFloatTolerance = 1e-3;

bool Agree(double a, double b, double tolerance) {
  return std::abs(a - b) <= tolerance * std::max({1.0, std::abs(a), std::abs(b)});
}

// Nearest to 0 first. The round ones are where formulas have their poles and kinks.
std::vector<float> OrdinaryInputs() {
  constexpr int kPerUnit = 16;
  std::vector<float> inputs{0};
  for (int i = 1; i <= kOrdinaryInput * kPerUnit; ++i) {
    for (const double z : {i - 0.618, i + 0.0}) {
      inputs.insert(inputs.end(),
                    {static_cast<float>(z / kPerUnit), static_cast<float>(-z / kPerUnit)});
    }
  }
  return inputs;
}

// The value, or one of the derivatives.
struct Quantity {
  std::string name;
  std::optional<std::size_t> variable{};  // 0 for z, and i + 1 for parameter i

  double In(const Sample& sample) const {
    if (!variable) return sample.value;
    return *variable == 0 ? sample.by_input : sample.by_parameter[*variable - 1];
  }
};

std::vector<Quantity> Quantities(const Formula& formula) {
  std::vector<Quantity> quantities{{"the value"}, {"the gradient by z", 0}};
  for (std::size_t i = 0; i < formula.parameters.size(); ++i) {
    const Parameter& parameter = formula.parameters[i];
    if (parameter.kind != UELU_PARAMETER_TRAINABLE) continue;
    quantities.push_back({"the gradient by " + parameter.name, i + 1});
  }
  return quantities;
}

// The output once one variable has moved by `step`, with each stop_gradient held where it was.
double Moved(const Formula& formula, double z, std::size_t variable, double step) {
  std::vector<double> parameters = InitialValues(formula);
  const std::vector<double> before = EvaluateNodes(formula.nodes, z, parameters);
  std::vector<UeluNode> nodes = formula.nodes;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (nodes[i].op == UELU_OP_STOP_GRADIENT) nodes[i] = {UELU_OP_CONSTANT, {}, before[i]};
  }
  (variable == 0 ? z : parameters[variable - 1]) += step;
  return EvaluateNodes(nodes, z, parameters)[formula.output];
}

// Empty at a kink or a jump, and wherever else differences of two sizes, on either side, disagree.
std::optional<double> FiniteDifference(const Formula& formula, double z, std::size_t variable) {
  const double here = Moved(formula, z, variable, 0);
  const auto slope = [&](double step) { return (Moved(formula, z, variable, step) - here) / step; };
  const double rounding = std::abs(here) * std::numeric_limits<double>::epsilon() / kStep;
  const double central = (slope(kStep) + slope(-kStep)) / 2;
  const bool steady = Agree(central, central + 10 * rounding, kDifferenceTolerance) &&
                      Agree(central, slope(4 * kStep), kDifferenceTolerance) &&
                      Agree(central, slope(-4 * kStep), kDifferenceTolerance);
  return steady ? std::optional(central) : std::nullopt;
}

class Auditor {
 public:
  void Examine(const Formula& formula) {
    const Sampler sampler(formula);
    for (const Quantity& quantity : Quantities(formula)) {
      bool ever_moves = false;
      for (const float z : OrdinaryInputs()) {
        ever_moves = ever_moves || quantity.In(sampler.InDouble(z)) != 0;
        ExamineOrdinary(formula, sampler, quantity, z);
      }
      if (!ever_moves && quantity.variable) {
        Note(findings_.warnings, quantity.name + " is 0", " on every ordinary input");
      }
      for (const float z : {100.0F, -100.0F, 1e4F, -1e4F}) {
        if (std::isfinite(quantity.In(sampler.InKernel(z)))) continue;
        Note(findings_.warnings, quantity.name + " is not finite",
             absl::StrCat(" at z = ", z, ", so a run may diverge once its inputs grow"));
      }
    }
    if (!std::isnan(sampler.InKernel(std::numeric_limits<float>::quiet_NaN()).value)) {
      Note(findings_.warnings, "a NaN input gives a number",
           ", which can hide divergence; a comparison with NaN is false, so make z the last "
           "branch of where");
    }
  }

  const Findings& findings() const { return findings_; }

 private:
  void ExamineOrdinary(const Formula& formula, const Sampler& sampler, const Quantity& quantity,
                       float z) {
    const double computed = quantity.In(sampler.InKernel(z));
    if (!std::isfinite(computed)) {
      return Note(findings_.faults, quantity.name + " is not finite",
                  absl::StrCat(" at z = ", z, ": it is ", computed));
    }
    const double exact = quantity.In(sampler.InDouble(z));
    // Right on a jump, the result is a matter of convention and of rounding.
    const auto beside = [&](double step) { return quantity.In(sampler.InDouble(z + step)); };
    if (!Agree(beside(kStep), exact, kFloatTolerance) ||
        !Agree(beside(-kStep), exact, kFloatTolerance)) {
      return;
    }
    const std::optional<double> difference =
        quantity.variable ? FiniteDifference(formula, z, *quantity.variable) : std::nullopt;
    if (difference && !Agree(exact, *difference, 10 * kDifferenceTolerance)) {
      Note(findings_.faults, quantity.name + " differs from finite differences",
           absl::StrCat(" at z = ", z, ": ", exact, " against ", *difference));
    }
    if (!Agree(exact, computed, kFloatTolerance)) {
      Note(findings_.warnings, quantity.name + " loses its precision in float32",
           absl::StrCat(" at z = ", z, ": ", computed, " in place of ", exact));
    }
  }

  void Note(std::vector<std::string>& list, const std::string& kind, std::string_view detail) {
    if (noted_.insert(kind).second) list.push_back(absl::StrCat(kind, detail));
  }

  Findings findings_;
  std::set<std::string> noted_;
};

}  // namespace

Findings Audit(const Formula& formula) {
  Formula at_end = formula;
  for (Parameter& parameter : at_end.parameters) {
    if (parameter.kind == UELU_PARAMETER_SCHEDULED) parameter.value = parameter.end_value;
  }
  Auditor auditor;
  auditor.Examine(formula);
  if (at_end.parameters != formula.parameters) auditor.Examine(at_end);
  return auditor.findings();
}

}  // namespace uelu::formula
