// What an activation declares besides its expression: its parameters, regions and other names.
#ifndef UELU_DEFINITION_HPP_
#define UELU_DEFINITION_HPP_

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "abi.h"
#include "expr.hpp"
#include "formula.hpp"

namespace uelu {

// The values that a parameter may take. By default it may take any.
struct Range {
  std::optional<double> lower_bound{};
};

inline Range Above(double bound) { return {bound}; }

// The distribution of a trainable parameter's initial value. If the parameter has several values,
// such as one for each channel, each is drawn independently, from the run's seed.
struct RandomStart {
  double mean;
  double spread;
  bool uniform;

  static RandomStart Normal(double mean, double deviation) { return {mean, deviation, false}; }
  static RandomStart Uniform(double low, double high) {
    return {(low + high) / 2, (high - low) / 2, true};
  }
};

// Declares an activation's parameters and other properties. The values given here are defaults: a
// protocol may change each, through a setting that has the parameter's name.
class Definition {
 public:
  Expr Fixed(std::string name, double value, Range range = {}) {
    return Declare({std::move(name), UELU_PARAMETER_FIXED, value, 0, range.lower_bound});
  }
  // Goes from `start` to `end` over training, linearly unless the run says otherwise.
  Expr Scheduled(std::string name, double start, double end, Range range = {}) {
    return Declare({std::move(name), UELU_PARAMETER_SCHEDULED, start, end, range.lower_bound});
  }
  // A parameter that is learned. If it has a lower bound, training updates an unconstrained weight,
  // and the parameter's value is bound + softplus(weight).
  Expr Trainable(std::string name, double initial, Range range = {}) {
    return Declare({std::move(name), UELU_PARAMETER_TRAINABLE, initial, 0, range.lower_bound});
  }
  Expr Trainable(std::string name, const RandomStart& start) {
    return Declare({.name = std::move(name),
                    .kind = UELU_PARAMETER_TRAINABLE,
                    .value = start.mean,
                    .spread = start.spread,
                    .uniform = start.uniform});
  }

  // The default scope, UELU_SCOPE_*, of the trainable parameters that are declared after this.
  void Scope(std::uint16_t scope) { scope_ = scope; }
  // Whether, by default, weight decay applies to the trainable parameters declared after this.
  void WeightDecay(bool applies) { weight_decay_ = applies; }

  Expr Declare(Parameter parameter) {
    if (!weight_decay_ && parameter.kind == UELU_PARAMETER_TRAINABLE)
      parameter.weight_decay = false;
    if (scope_ && parameter.kind == UELU_PARAMETER_TRAINABLE) parameter.scope = *scope_;
    parameters_.push_back(std::move(parameter));
    return Expr::Leaf(UELU_OP_PARAMETER, static_cast<std::uint32_t>(parameters_.size() - 1));
  }

  // Names a trainable parameter's weight in checkpoints, in place of "activation.NAME".
  void WeightName(const Expr& parameter, std::string name) {
    if (parameter.node().op != UELU_OP_PARAMETER) {
      throw std::invalid_argument("WeightName takes what Trainable returned, not an expression");
    }
    parameters_.at(parameter.node().operands[0]).weight_name = std::move(name);
  }

  // Makes runs record what fractions of the inputs are closed (below the first bound), open (above
  // the second) and in transition. The bounds may use parameters, but not z or u.
  void Regions(const Expr& closed_below, const Expr& open_above) {
    regions_ = {closed_below, open_above};
  }

  // Another name that selects this activation.
  void Alias(std::string name) { aliases_.push_back(std::move(name)); }
  const std::vector<std::string>& aliases() const { return aliases_; }

  // The place in a model that the formula is for, UELU_ROLE_*. By default it is the MLP's.
  void Role(std::string role) { role_ = std::move(role); }
  const std::string& role() const { return role_; }

  // Says where the activation was published. `uelu-host list` shows it.
  void Cite(std::string citation) { citation_ = std::move(citation); }
  const std::string& citation() const { return citation_; }

  static Expr Input() { return Expr::Leaf(UELU_OP_INPUT, UELU_INPUT_Z); }
  static Expr SecondInput() { return Expr::Leaf(UELU_OP_INPUT, UELU_INPUT_U); }

  // The formula that computes `output`, with the parameters and regions declared so far.
  Formula Finish(const Expr& output) const {
    Recorder recorder;
    Formula formula{{}, parameters_, recorder.Record(output)};
    if (!regions_.empty()) {
      formula.regions = RegionBounds{recorder.Record(regions_[0]), recorder.Record(regions_[1])};
    }
    formula.nodes = recorder.nodes();
    return formula;
  }

 private:
  std::vector<Parameter> parameters_;
  std::vector<Expr> regions_;
  std::vector<std::string> aliases_;
  std::string citation_;
  std::string role_ = UELU_ROLE_MLP;
  std::optional<std::uint16_t> scope_;
  bool weight_decay_ = true;
};

// Calls `body` once, and records the expression that it returns. `body` takes a Definition& if it
// needs one, then the Expr z and, if the activation is gated, the Expr u.
template <typename Body>
Activation Define(std::string name, std::string label, const Body& body) {
  Definition definition;
  const Expr output = [&] {
    if constexpr (requires { body(Definition::Input()); }) {
      return body(Definition::Input());
    } else if constexpr (requires { body(definition, Definition::Input()); }) {
      return body(definition, Definition::Input());
    } else if constexpr (requires { body(Definition::Input(), Definition::SecondInput()); }) {
      return body(Definition::Input(), Definition::SecondInput());
    } else {
      return body(definition, Definition::Input(), Definition::SecondInput());
    }
  }();
  return {std::move(name),           std::move(label),      definition.aliases(),
          definition.Finish(output), definition.citation(), definition.role()};
}

}  // namespace uelu

#endif  // UELU_DEFINITION_HPP_
