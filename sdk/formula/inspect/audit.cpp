#include "sdk/formula/inspect/audit.hpp"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <set>
#include <uelu/scalar.hpp>

#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/sampler.hpp"

namespace uelu::formula {
namespace {

constexpr double kStep = 1e-6;
constexpr double kDifferenceTolerance = 1e-4;
constexpr double kFloatTolerance = 1e-3;

bool Agree(double a, double b, double tolerance) {
  return std::abs(a - b) <= tolerance * std::max({1.0, std::abs(a), std::abs(b)});
}

struct Probe {
  float z;
  float u = 1;
};

// Each value is tried as z. If the formula is gated it is also tried as u, and the other input is
// once positive and once negative.
std::vector<Probe> ProbesAt(const std::vector<float>& sizes, bool gated) {
  std::vector<Probe> probes;
  for (const float size : sizes) {
    if (!gated) probes.push_back({size});
    if (gated)
      probes.insert(probes.end(), {{size, 0.7F}, {size, -1.3F}, {0.7F, size}, {-1.3F, size}});
  }
  return probes;
}

// A grid of inputs, nearest to 0 first. It has round numbers, where formulas have their poles and
// kinks, and others between them.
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

// The formula's value, or one of its derivatives.
struct Quantity {
  static constexpr std::size_t kFirstParameter = 2;

  std::string name;
  std::optional<std::size_t> variable{};  // an input's index, or kFirstParameter plus a parameter's

  double In(const Sample& sample) const {
    if (!variable) return sample.value;
    if (*variable >= kFirstParameter) return sample.by_parameter[*variable - kFirstParameter];
    return *variable == UELU_INPUT_Z ? sample.by_input : sample.by_second_input;
  }
};

std::vector<Quantity> Quantities(const Formula& formula) {
  std::vector<Quantity> quantities{{"the value"}, {"the gradient by z", UELU_INPUT_Z}};
  if (IsGated(formula)) quantities.push_back({"the gradient by u", UELU_INPUT_U});
  for (std::size_t i = 0; i < formula.parameters.size(); ++i) {
    const Parameter& parameter = formula.parameters[i];
    if (parameter.kind != UELU_PARAMETER_TRAINABLE) continue;
    quantities.push_back({"the gradient by " + parameter.name, i + Quantity::kFirstParameter});
  }
  return quantities;
}

// A numerical derivative. It is empty where differences with other step sizes disagree with it, as
// they do at a kink or a jump.
std::optional<double> FiniteDifference(const Formula& formula, const Channels& channels,
                                       const std::vector<double>& parameters,
                                       std::size_t variable) {
  const std::size_t count = channels.z.size();
  const std::vector<double> before = EvaluateChannels(formula.nodes, channels, parameters);
  // Each stop_gradient becomes a leaf, so that it keeps its value when the variable moves.
  std::vector<UeluNode> nodes = formula.nodes;
  for (UeluNode& node : nodes) {
    if (node.op == UELU_OP_STOP_GRADIENT) node = {UELU_OP_INPUT, {kUpstream}, 0};
  }
  const double here = before[formula.output * count];
  const auto slope = [&](double step) {
    const auto moved = [&](const UeluNode& leaf, std::size_t channel) {
      const std::size_t index = leaf.operands[0];
      const bool moves = leaf.op == UELU_OP_PARAMETER
                             ? index + Quantity::kFirstParameter == variable
                             : index != kUpstream && index == variable && channel == 0;
      return before[(&leaf - nodes.data()) * count + channel] + (moves ? step : 0);
    };
    return (EvaluateRow(nodes, count, moved)[formula.output * count] - here) / step;
  };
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
    gated_ = IsGated(formula);
    const Sampler sampler(formula);
    std::vector<Trial> trials;
    for (const auto [z, u] : ProbesAt(OrdinaryInputs(), gated_)) {
      trials.push_back(
          {{z, u},
           sampler.InKernel(z, u),
           sampler.InDouble(z, u),
           {sampler.InDouble(z + kStep, u + kStep), sampler.InDouble(z - kStep, u - kStep)}});
    }

    for (const Quantity& quantity : Quantities(formula)) {
      // The gradient by a threshold may be non-zero only where z is very near that threshold.
      bool ever_moves = std::ranges::any_of(sampler.parameters(), [&](double value) {
        return quantity.In(sampler.InDouble(value)) != 0;
      });
      for (const Trial& trial : trials) {
        ever_moves = ever_moves || quantity.In(trial.exact) != 0;
        ExamineOrdinary(formula, sampler, quantity, trial);
      }
      if (!ever_moves && quantity.variable) {
        Note(findings_.warnings, quantity.name + " is 0", " on every ordinary input");
      }
      for (const Probe probe : ProbesAt({100.0F, -100.0F, 1e4F, -1e4F}, gated_)) {
        if (std::isfinite(quantity.In(sampler.InKernel(probe.z, probe.u)))) continue;
        Note(findings_.warnings, quantity.name + " is not finite",
             absl::StrCat(Place(probe), ", so a run may diverge once its inputs grow"));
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
  struct Trial {
    Probe probe;
    Sample computed;
    Sample exact;
    std::array<Sample, 2> beside;
  };

  std::string Place(Probe probe) const {
    return absl::StrCat(" at z = ", probe.z, gated_ ? absl::StrCat(", u = ", probe.u) : "");
  }

  void ExamineOrdinary(const Formula& formula, const Sampler& sampler, const Quantity& quantity,
                       const Trial& trial) {
    const double computed = quantity.In(trial.computed);
    if (!std::isfinite(computed)) {
      return Note(findings_.faults, quantity.name + " is not finite",
                  absl::StrCat(Place(trial.probe), ": it is ", computed));
    }
    const double exact = quantity.In(trial.exact);
    // Right on a jump, the result is a matter of convention and of rounding.
    for (const Sample& beside : trial.beside) {
      if (!Agree(quantity.In(beside), exact, kFloatTolerance)) return;
    }
    const std::optional<double> difference =
        quantity.variable
            ? FiniteDifference(formula, sampler.ChannelsAt(trial.probe.z, trial.probe.u),
                               sampler.parameters(), *quantity.variable)
            : std::nullopt;
    if (difference && !Agree(exact, *difference, 10 * kDifferenceTolerance)) {
      Note(findings_.faults, quantity.name + " differs from finite differences",
           absl::StrCat(Place(trial.probe), ": ", exact, " against ", *difference));
    }
    if (!Agree(exact, computed, kFloatTolerance)) {
      Note(findings_.warnings, quantity.name + " loses its precision in float32",
           absl::StrCat(Place(trial.probe), ": ", computed, " in place of ", exact));
    }
  }

  void Note(std::vector<std::string>& list, const std::string& kind, std::string_view detail) {
    if (noted_.insert(kind).second) list.push_back(absl::StrCat(kind, detail));
  }

  bool gated_ = false;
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
