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
  // One of our checkpoints, or another program's. Throws BadInput.
  static TrainedModel OfCheckpoint(const std::string& path);

  // For each of those roles that it has no formula for, adds one that computes what it does there.
  // `blueprint` is of a model like it.
  void AddUsualFormulas(const std::vector<RoleFormula>& roles, const Blueprint& blueprint);

  std::string name;  // for messages
  // Gives the weights, under our names for them or a prefix of those. Throws BadInput.
  std::function<weights::File()> read;
  std::vector<RoleFormula> formulas{};  // that it was trained with, by role; empty if unknown
};

// A formula that is the trained model's keeps its learned parameters. Any other starts at its best
// fit to the one that it replaces, on the trained model's own inputs at each site.
class Swap {
 public:
  // Makes a learner with those formulas, which will only evaluate weights that it is given.
  using LearnerMaker = std::function<std::unique_ptr<Learner>(const std::vector<RoleFormula>&)>;

  // Gives notice of each formula that is swapped, and runs the trained model on some of the batches
  // if one is to be fitted. Throws BadInput if its weights cannot serve the wanted formulas.
  Swap(TrainedModel trained, std::vector<RoleFormula> wanted, const LearnerMaker& make_learner,
       const Batches& batches, const Host& host);

  // The wanted ones. In a model with gated MLPs, a plain f(z) has become f(z) * u.
  const std::vector<RoleFormula>& formulas() const { return formulas_; }
  // Whether the learner must draw that weight's first values, since the trained model has none.
  bool IsNew(const WeightSpec& spec) const;

  // Gives the weights to a learner that has `formulas()`, and has not yet changed its own.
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
