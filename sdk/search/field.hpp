// The formulas that have entered a search, with each function once.
#ifndef UELU_SDK_SEARCH_FIELD_HPP_
#define UELU_SDK_SEARCH_FIELD_HPP_

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <uelu/formula.hpp>
#include <vector>

#include "sdk/formula/scale/shape.hpp"

namespace uelu::search {

enum class Origin {
  kRival,      // one of the protocol's activations
  kCatalogue,  // another activation that has a name
  kEvolved,
  kGiven,  // a line of the user's file
};

// Such as "rival".
const char* NameOf(Origin origin);

// A formula in a search. Users know it as a candidate, but in the code that word is tuning's.
struct Entrant {
  Origin origin = Origin::kEvolved;
  Formula formula{};
  std::string name{};
  std::string text{};                  // as formula::ParseLine reads it
  std::vector<std::size_t> parents{};  // their places in the field

  // Field::Screen fills in the rest.
  std::string published{};  // the name of the activation that it is a rescaling of, if any
  std::string dropped{};    // why it is not to be trained; empty if it is
  double gain = 1;          // these two are its formula::Shape's
  double fingerprint = 0;
};

// Finds a formula's rescalings among many others, by its fingerprint.
class ShapeIndex {
 public:
  void Add(double fingerprint, std::size_t id) { ids_.emplace(fingerprint, id); }

  // In ascending order: the ids of all its rescalings, and seldom of any other formula.
  std::vector<std::size_t> Near(double fingerprint) const;

 private:
  std::multimap<double, std::size_t> ids_;
};

// What a search is for.
struct Goal {
  std::string role = UELU_ROLE_MLP;
  // The names that the protocol has other uses for. Only a named activation itself may have one.
  std::vector<std::string> reserved_names{};
};

// The formula with which the entrant takes the role, before any gain. Outside the MLP's, an evolved
// one is put at the role's published scale, and any other keeps the scale that it was written with.
Formula FormulaInRole(const Entrant& entrant, const std::string& role);

class Field {
 public:
  // `named` are the activations that have a name: the protocol's own, and then the plugins.
  explicit Field(std::vector<Activation> named, Goal goal = {});

  // Completes the entrant, and gives it a name that no other has. It is dropped if training it
  // would be in vain, or if it would repeat one that has entered. A rival is never dropped.
  Entrant Screen(Entrant entrant) const;
  // The same, if its shape is known already.
  Entrant Screen(Entrant entrant, const absl::StatusOr<formula::Shape>& shape) const;

  // Adds an entrant that has just been screened, or that was screened at this point before.
  void Add(Entrant entrant);

  const std::vector<Entrant>& entrants() const { return entrants_; }
  const std::vector<Activation>& named() const { return named_; }

 private:
  // Whether it races at the scale that it was written with, so that a rescaling of it is another
  // contestant.
  bool KeepsItsScale(const Entrant& entrant) const;
  bool Repeats(const Entrant& entrant, const Formula& other) const;
  const Entrant* FindTwin(const Entrant& entrant) const;  // null if there is none
  std::string PublishedNameOf(const Entrant& entrant) const;
  const ShapeIndex& NamedShapes() const;
  std::string FreeName(const Entrant& entrant) const;

  std::vector<Activation> named_;
  Goal goal_;
  mutable std::optional<ShapeIndex> named_shapes_;  // made when it is first needed
  std::vector<Entrant> entrants_;
  ShapeIndex shapes_;            // of those that were not dropped
  std::set<std::string> names_;  // of the entrants, in lower case
};

}  // namespace uelu::search

#endif  // UELU_SDK_SEARCH_FIELD_HPP_
