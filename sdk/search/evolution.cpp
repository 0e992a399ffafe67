// For each formula that enters the race, several children are bred from the leading entrants and
// the catalogue. A Forecast, fitted to the leaders' shapes, picks the child that enters. It also
// picks children to breed from again, before they have had any run.
#include "sdk/search/evolution.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sdk/formula/graph/identity.hpp"
#include "sdk/formula/graph/operations.hpp"
#include "sdk/formula/inspect/cost.hpp"
#include "sdk/search/dice.hpp"
#include "sdk/search/forecast.hpp"
#include "sdk/search/leaders.hpp"
#include "sdk/search/mutation.hpp"
#include "sdk/search/pruning.hpp"
#include "sdk/search/term.hpp"

namespace uelu::search {
namespace {

// A generation learns from this many of each stage's best entrants, and of the latest entrants.
constexpr std::size_t kBestConsulted = 24;
constexpr std::size_t kLatestConsulted = 40;

// A run costs far more than a child does, so this many are bred for each that enters.
constexpr std::size_t kBrood = 24;
constexpr std::size_t kMostWaiting = 64;
// Breeding gives up after this many broods in a row with no child that can enter.
constexpr std::size_t kMostBarrenBroods = 32;

// One child in so many is a short random formula, which lets a race leave a local optimum.
constexpr std::size_t kOneRandomIn = 5;
// This share of the others comes from the few waiting children that have the best forecasts.
constexpr double kShareOfGrandchildren = 0.4;
constexpr std::size_t kMostPromising = 8;

// A parent's chance of being picked is inversely proportional to the square of its place in the
// ranking. It drops places for each better entrant of a similar shape, so that one family does not
// get all the offspring.
constexpr double kPlaceOfTheBest = 3;
constexpr double kPlacesBehindATwin = 3;
constexpr double kWidthOfAFamily = 0.15;

// One entrant in this many comes from the catalogue, until that runs out. The first number applies
// before any entrant has a score, and the second afterwards.
constexpr std::size_t kOneNamedAtFirstIn = 2;
constexpr std::size_t kOneNamedIn = 5;
// One in this many is a leader with a parameter added or frozen, so its initial shape is the same.
constexpr std::size_t kOneRetrainedIn = 16;

// Shapes that are nearer than this are not worth a run each.
constexpr double kHardlyDiffers = 0.01;
// In units of Forecast::Rank: the bonus for being unlike all other entrants, and the penalty for
// each unit of BulkOf.
constexpr double kWorthOfNovelty = 0.5;
constexpr double kPriceOfBulk = 0.015;

std::size_t CountTrainables(const Formula& formula) {
  return std::ranges::count(formula.parameters, std::uint32_t{UELU_PARAMETER_TRAINABLE},
                            &Parameter::kind);
}

bool Allows(const Forms& forms, const Formula& formula) {
  const std::uint64_t allowed = forms.gated ? UELU_TAKES_GATES : 0;
  return (formula::NeedsOf(formula) & ~allowed) == 0 &&
         (forms.trainable || CountTrainables(formula) == 0);
}

// A formula's complexity: its length, its number of trainable parameters and its cost.
double BulkOf(const Formula& formula) {
  return static_cast<double>(formula::LengthOf(formula) + CountTrainables(formula)) +
         formula::CostOf(formula);
}

// How much worse than the middle the entrants with trainable parameters rank on average, in units
// of Forecast::Rank. A Shape describes only the start of training, so the forecast cannot learn
// this effect.
double RankOfTraining(const Race& race, const std::vector<std::size_t>& ranked) {
  double sum = 0;
  double count = 2;  // as if two had been in the middle, so that one lucky run does not decide
  for (std::size_t place = 0; place < ranked.size(); ++place) {
    if (CountTrainables(race.entrants()[ranked[place]].formula) == 0) continue;
    sum += (static_cast<double>(place) + 0.5) / static_cast<double>(ranked.size()) - 0.5;
    ++count;
  }
  return sum / count;
}

struct Parent {
  double weight = 0;
  Term term{};
  std::optional<std::size_t> entrant{};  // empty for a named activation that has not entered
};

// A formula that may enter.
struct Hopeful {
  Entrant entrant;
  formula::Shape shape;
  double rank = 0;     // its forecast, with the price of its bulk
  double nearest = 1;  // its distance from the nearest entrant that the generation knows
};

// One call of Evolve.
class Generation {
 public:
  Generation(const Forms& forms, Race& race)
      : forms_(forms), race_(race), dice_(forms.seed, race.entrants().size()) {
    const std::vector<std::size_t> leaders = OrderLeaders(race, kBestConsulted, kLatestConsulted);
    for (const std::size_t id : leaders) Consult(id);
    forecast_ = Forecast(shapes_);
    rank_of_training_ = RankOfTraining(race, known_);
    has_scores_ = !race.Ranking(0).empty();
    const std::size_t unscored = leaders.empty() ? race.entrants().size() : 0;
    for (std::size_t id = 0; id < std::min(unscored, kLatestConsulted); ++id) {
      if (race.entrants()[id].dropped.empty()) Consult(id);
    }
    ListNamed();
  }

  // Returns whether it found one.
  bool AddEntrant() {
    const std::size_t place = race_.entrants().size();
    if (place % (has_scores_ ? kOneNamedIn : kOneNamedAtFirstIn) == 0 && EnterBest(named_))
      return true;
    if (forms_.trainable && has_scores_ && dice_.OneIn(kOneRetrainedIn) && EnterRetrained())
      return true;
    for (std::size_t brood = 0; brood < kMostBarrenBroods; ++brood) {
      // The last choice left them in order, with the least promising at the end.
      if (children_.size() > kMostWaiting) children_.resize(kMostWaiting);
      for (std::size_t i = 0; i < kBrood; ++i) Breed();
      if (EnterBest(children_)) return true;
    }
    return EnterBest(named_);
  }

 private:
  // Entrants are consulted from the best to the worst.
  void Consult(std::size_t id) {
    const Formula& formula = race_.entrants()[id].formula;
    absl::StatusOr<formula::Shape> shape = formula::ShapeOf(formula);
    if (!shape.ok()) return;
    shapes_.push_back(*std::move(shape));
    known_.push_back(id);
    const std::span<const Standing> standings = race_.StandingsOf(id);
    if (!Allows(forms_, formula) || (!standings.empty() && !standings.back().loss)) return;
    std::optional<Term> term = ToTerm(formula);
    if (!term) return;
    double place = kPlaceOfTheBest + static_cast<double>(standings.empty() ? 0 : parents_.size());
    for (std::size_t i = 0; i + 1 < shapes_.size(); ++i) {
      const double distance = Distance(shapes_[i], shapes_.back());
      place += kPlacesBehindATwin * std::max(0.0, 1 - distance / kWidthOfAFamily);
    }
    parents_.push_back({1 / (place * place * (2 + BulkOf(formula))), *std::move(term), id});
  }

  void ListNamed() {
    std::set<std::string_view> entered;
    for (const Entrant& entrant : race_.entrants()) {
      if (!entrant.published.empty()) entered.insert(entrant.published);
    }
    for (const Activation& activation : race_.field().named()) {
      if (!Allows(forms_, activation.formula)) continue;
      if (std::optional<Term> term = ToTerm(activation.formula))
        catalogue_.push_back({.term = Frozen(*std::move(term))});
      if (entered.contains(activation.name)) continue;
      Entrant entrant{Origin::kCatalogue, activation.formula, activation.name};
      if (std::optional<Hopeful> hopeful = Assess(std::move(entrant)))
        named_.push_back(*std::move(hopeful));
    }
  }

  // Picks a leader, except that one time in `one_stranger_in` it picks a named activation or a
  // random term, whatever the scores.
  Parent PickParent(std::size_t one_stranger_in) {
    if (!parents_.empty() && !dice_.OneIn(one_stranger_in)) return dice_.PickByWeight(parents_);
    if (!catalogue_.empty() && dice_.OneIn(2)) return dice_.Pick(catalogue_);
    return {.term = ShortRandomTerm()};
  }

  Term ShortRandomTerm() {
    const bool gated = forms_.gated && dice_.OneIn(2);
    return RandomTerm(1 + dice_.Below(4), gated, dice_);
  }

  void Breed() {
    if (dice_.OneIn(kOneRandomIn)) {
      AddChild(ShortRandomTerm(), {});
    } else if (has_scores_ && !children_.empty() && dice_.Uniform() < kShareOfGrandchildren) {
      BreedFromAChild();
    } else {
      BreedFromAParent();
    }
  }

  // Breeding from a child that has not run lets a change of several steps, or one whose constants
  // need adjusting, cost only one run.
  void BreedFromAChild() {
    const Entrant& child =
        children_[dice_.Below(std::min(children_.size(), kMostPromising))].entrant;
    const std::optional<Term> term = ToTerm(child.formula);
    if (!term) return;
    AddChild(dice_.OneIn(3) ? MoveConstant(*term, dice_) : Mutate(*term, forms_.gated, dice_),
             child.parents);
  }

  void BreedFromAParent() {
    const Parent parent = PickParent(has_scores_ ? 8 : 2);
    std::vector<std::size_t> parents;
    if (parent.entrant) parents.push_back(*parent.entrant);
    Term term;
    if (dice_.OneIn(3)) {
      term = Correct(parent.term, dice_);
    } else if (dice_.OneIn(4)) {
      const Parent donor = PickParent(3);
      if (donor.entrant && donor.entrant != parent.entrant) parents.push_back(*donor.entrant);
      term = Cross(parent.term, donor.term, dice_);
    } else {
      term = Mutate(parent.term, forms_.gated, dice_);
    }
    while (dice_.OneIn(4)) term = Mutate(std::move(term), forms_.gated, dice_);
    // A parameter that does not help would otherwise stay in a family for good.
    if (dice_.OneIn(2)) term = Frozen(std::move(term));
    if (term != parent.term || !parent.entrant) AddChild(term, std::move(parents));
  }

  void AddChild(const Term& term, std::vector<std::size_t> parents) {
    std::optional<Formula> formula = ToFormula(term);
    if (!formula || !bred_.insert(formula::Hash(*formula)).second) return;
    Entrant child{.formula = *std::move(formula), .parents = std::move(parents)};
    if (std::optional<Hopeful> hopeful = Assess(std::move(child)))
      children_.push_back(*std::move(hopeful));
  }

  // Enters a leader with a parameter added or frozen. The forecast sees only the start of training,
  // so it is not consulted.
  bool EnterRetrained() {
    for (std::size_t i = 0; i < kBrood && !parents_.empty(); ++i) {
      const Parent& parent = dice_.PickByWeight(parents_);
      std::optional<Formula> formula = ToFormula(MutateTrainables(parent.term, dice_));
      if (!formula) continue;
      const absl::StatusOr<formula::Shape> shape = formula::ShapeOf(*formula);
      if (shape.ok() &&
          Enter({.formula = *std::move(formula), .parents = {*parent.entrant}}, *shape))
        return true;
    }
    return false;
  }

  // Empty if it is not worth a run.
  std::optional<Hopeful> Assess(Entrant entrant) const {
    absl::StatusOr<formula::Shape> shape = formula::ShapeOf(entrant.formula);
    if (!shape.ok()) return std::nullopt;
    Hopeful hopeful{std::move(entrant), *std::move(shape)};
    std::vector<double> distances;
    for (std::size_t i = 0; i < known_.size(); ++i) {
      distances.push_back(Distance(hopeful.shape, shapes_[i]));
      if (Repeats(hopeful.entrant, known_[i], distances.back())) return std::nullopt;
      hopeful.nearest = std::min(hopeful.nearest, distances.back());
    }
    hopeful.rank = forecast_.Rank(distances) + kPriceOfBulk * BulkOf(hopeful.entrant.formula);
    if (CountTrainables(hopeful.entrant.formula) > 0) hopeful.rank += rank_of_training_;
    return hopeful;
  }

  // Whether the entrant is too like a known one to be worth a run. A shorter formula for the same
  // shape is worth one, and so is any named activation.
  bool Repeats(const Entrant& entrant, std::size_t known, double distance) const {
    if (distance >= kHardlyDiffers || entrant.origin == Origin::kCatalogue) return false;
    const Formula& other = race_.entrants()[known].formula;
    return formula::LengthOf(entrant.formula) >= formula::LengthOf(other);
  }

  bool EnterBest(std::vector<Hopeful>& hopefuls) {
    // The key is rounded, so that the order does not depend on the last bits of a maths library's
    // results.
    std::ranges::stable_sort(hopefuls, {}, [&](const Hopeful& hopeful) {
      const double novelty = std::min(1.0, hopeful.nearest / forecast_.reach());
      return std::round(128 * (hopeful.rank - kWorthOfNovelty * novelty));
    });
    while (!hopefuls.empty()) {
      Hopeful best = std::move(hopefuls.front());
      hopefuls.erase(hopefuls.begin());
      if (best.entrant.origin == Origin::kEvolved)
        Prune(kHardlyDiffers, best.entrant.formula, best.shape);
      if (Enter(std::move(best.entrant), best.shape)) return true;
    }
    return false;
  }

  bool Enter(Entrant entrant, const formula::Shape& shape) {
    entrant = race_.field().Screen(std::move(entrant), shape);
    // A named activation enters in its own spelling, and not in one that evolution came upon.
    const bool is_respelt = entrant.origin == Origin::kEvolved && !entrant.published.empty();
    if (!entrant.dropped.empty() || is_respelt) return false;
    const std::size_t id = race_.entrants().size();
    race_.field().Add(std::move(entrant));
    known_.push_back(id);
    shapes_.push_back(shape);
    for (std::vector<Hopeful>* hopefuls : {&named_, &children_}) {
      for (Hopeful& hopeful : *hopefuls)
        hopeful.nearest = std::min(hopeful.nearest, Distance(hopeful.shape, shape));
      std::erase_if(*hopefuls, [&](const Hopeful& hopeful) {
        return hopeful.nearest < kHardlyDiffers &&
               Repeats(hopeful.entrant, id, Distance(hopeful.shape, shape));
      });
    }
    return true;
  }

  const Forms& forms_;
  Race& race_;
  Dice dice_;
  bool has_scores_ = false;
  std::vector<std::size_t> known_;      // those consulted, and then those that have been added
  std::vector<formula::Shape> shapes_;  // of each of them
  Forecast forecast_;
  double rank_of_training_ = 0;
  std::vector<Parent> parents_;
  std::vector<Parent> catalogue_;
  std::vector<Hopeful> named_;  // those that have yet to enter
  std::vector<Hopeful> children_;
  std::set<std::string> bred_;  // the hash of each child so far
};

}  // namespace

void Evolve(const Forms& forms, std::size_t count, Race& race) {
  if (count == 0) return;
  Generation generation(forms, race);
  while (count > 0 && generation.AddEntrant()) --count;
}

}  // namespace uelu::search
