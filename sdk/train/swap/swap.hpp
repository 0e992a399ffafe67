// Giving a trained model's weights to a learner that may have other formulas.
#ifndef UELU_SDK_TRAIN_SWAP_SWAP_HPP_
#define UELU_SDK_TRAIN_SWAP_SWAP_HPP_

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <uelu/host.hpp>
#include <vector>

#include "sdk/train/swap/site_samples.hpp"

namespace uelu::train {

struct TrainedModel {
  // Describes a checkpoint of uelu's or of another program's. Throws BadInput.
  static TrainedModel OfCheckpoint(const std::string& path);

  // For each role in `roles` that the model was trained without, adds a formula for what the model
  // computes there: its usual norm, or the identity. A new formula can then be fitted to that.
  // `blueprint` is of a model with the same architecture.
  void AddUsualFormulas(const std::vector<RoleFormula>& roles, const Blueprint& blueprint);

  std::string name;  // for messages
  // Reads the weights. Their names are uelu's, possibly after a prefix. Throws BadInput.
  std::function<weights::File()> read;
  std::vector<RoleFormula> formulas{};  // that it was trained with, by role; empty if unknown
};

// A formula that the model was trained with keeps its learned parameters. A new formula's
// parameters are fitted to the formula that it replaces, on the trained model's own inputs at each
// site.
class Swap {
 public:
  // Makes a learner with those formulas, which will only evaluate weights that it is given.
  using LearnerMaker = std::function<std::unique_ptr<Learner>(const std::vector<RoleFormula>&)>;

  // Tells the user of each formula that is swapped. If one is to be fitted, samples the trained
  // model's sites on some of the batches. Throws BadInput if the trained weights do not suit the
  // wanted formulas.
  Swap(TrainedModel trained, std::vector<RoleFormula> wanted, const LearnerMaker& make_learner,
       const Batches& batches, const Host& host);

  // The wanted formulas. In a model with gated MLPs, a plain f(z) has become f(z) * u.
  const std::vector<RoleFormula>& formulas() const { return formulas_; }
  // Whether the learner must initialise that weight, because the trained model may not have it.
  bool IsNew(const WeightSpec& spec) const;

  // Loads the trained weights into a learner that has `formulas()` and still has its initial
  // weights.
  void Load(Learner& learner);

 private:
  void FitNewArrays(const Learner& learner);
  void LoadOfUnknownFormulas(Learner& learner) const;

  TrainedModel trained_;
  std::vector<RoleFormula> formulas_;
  const Host& host_;
  bool changes_a_formula_ = false;
  std::set<std::string> kept_;  // if it does: the trained model's arrays that stay
  SiteSamples samples_;
  std::optional<weights::File> new_arrays_;  // once they are fitted
};

}  // namespace uelu::train

#endif  // UELU_SDK_TRAIN_SWAP_SWAP_HPP_
