// A blueprint lists a model's weights and the sites of its formulas. The layers fill it in as they
// are constructed, before any tensor is allocated. It gives each weight an offset in one flat
// array; the gradients and the optimisers' state are flat arrays with the same layout.
#ifndef UELU_SDK_TRAIN_LAYERS_BLUEPRINT_HPP_
#define UELU_SDK_TRAIN_LAYERS_BLUEPRINT_HPP_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <uelu/formula.hpp>
#include <utility>
#include <vector>

#include "sdk/formula/emit/kernel.hpp"
#include "sdk/formula/graph/derivative.hpp"

namespace uelu::train {

// The distribution of a weight's initial values.
struct Init {
  enum class Distribution : std::uint8_t { kConstant, kUniform, kNormal };

  static Init Constant(double value) { return {Distribution::kConstant, value}; }
  static Init Uniform(double bound) { return {Distribution::kUniform, bound}; }
  static Init Normal(double deviation) { return {Distribution::kNormal, deviation}; }

  Distribution distribution;
  double scale;     // the constant, the uniform's half-width, or the standard deviation
  double mean = 0;  // of a random distribution
};

struct WeightSpec {
  // Draws the initial values from a random stream that is keyed by the name. So they depend on the
  // seed alone, and not on the activation.
  void Initialise(std::int64_t seed, float* values) const;

  std::string name;
  std::vector<std::int64_t> shape;
  Init init;
  bool decays = true;
  bool multiplies = false;  // it is the matrix of a linear layer
  // If checkpoints split it into equal blocks of rows, these are the blocks' names.
  std::vector<std::string> parts{};
  // The number of hidden matrices stacked in it, as equal blocks of rows: 3 for packed queries,
  // keys and values. Muon updates each one separately. It is 0 for an embedding, a head or a
  // vector.
  std::int64_t hidden_matrices = 0;
  std::int64_t offset = 0;  // within the model's one flat array
  std::int64_t count = 0;
  std::int64_t padded_count = 0;  // up to the next weight's offset
};

// A weight's index in its blueprint.
enum class Weight : std::size_t {};

// The formula that a run gives for one role. A layer asks for its formula by role.
struct FormulaSlot {
  std::string role;
  Formula formula;
  // For each parameter, the function from its stored weight to its value, which keeps it within its
  // bounds. Empty if the weight is the value itself.
  std::vector<std::optional<formula::Derivatives>> value_from_weight{};

  // What checkpoints and reports call one of this formula's parameters or tables.
  std::string Qualified(std::string_view name) const { return NameInRole(role, name); }
};

// A place where the model applies a formula.
struct Site {
  std::string name;
  std::size_t slot = 0;    // its index in the blueprint
  std::size_t number = 0;  // among the sites of that slot, in depth order
  std::int64_t channels = 0;
  std::map<std::size_t, Weight> weights{};  // of each trainable parameter, by its index
};

class Blueprint {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): most runs have no formula but the MLP's.
  Blueprint(Formula mlp, std::vector<RoleFormula> others = {});

  // Null if the run has no formula for that role.
  const FormulaSlot* FindSlot(std::string_view role) const;
  bool IsGated(std::string_view role) const;
  std::vector<formula::Kernel> CompileKernels() const;  // for the CPU, one for each slot

  // These three throw BadInput if two things would have the same name in a checkpoint.
  Weight Declare(WeightSpec spec);
  // Ties a linear layer's matrix to an existing weight. Checkpoints store a copy under `name`.
  void Tie(Weight weight, const std::string& name);
  // Declares the weights that the role's formula needs at a new site, and returns the site's index.
  std::size_t AddSite(std::string_view role, const std::string& name, std::int64_t channels);

  const WeightSpec& operator[](Weight weight) const {
    return weights_[static_cast<std::size_t>(weight)];
  }
  const std::vector<WeightSpec>& weights() const { return weights_; }
  const std::map<std::string, Weight>& ties() const { return ties_; }
  const std::vector<FormulaSlot>& slots() const { return slots_; }  // the MLP's is first
  const std::vector<Site>& sites() const { return sites_; }
  std::int64_t flat_size() const { return flat_size_; }
  std::int64_t CountValues() const;

  // Whether weight decay may act on the formulas' parameters. Set it before adding a site.
  bool activation_decays = true;
  // Whether the linear layers of residual branches are initialised by their fan-in, with zero
  // output projections, in place of the model's own scheme. Set it before the layers are
  // constructed.
  bool fan_in_init = false;

  // How the model's norms normalise when no formula takes their place. Empty if it has none.
  struct Normalising {
    bool subtracts_mean;
    double epsilon;
  };
  std::optional<Normalising> normalising;

  // For estimating memory: roughly how many floats are saved for the backward pass, for each
  // position of a sample, and for each pair of positions if the back end saves attention's weights.
  std::int64_t kept_per_position = 0;
  std::int64_t kept_per_pair = 0;

 private:
  void Claim(const std::string& name);
  std::vector<FormulaSlot> slots_;
  std::vector<WeightSpec> weights_;
  std::set<std::string> names_;
  std::map<std::string, Weight> ties_;
  std::vector<Site> sites_;
  std::int64_t flat_size_ = 0;
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_LAYERS_BLUEPRINT_HPP_
