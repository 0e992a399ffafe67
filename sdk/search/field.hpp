// The field of a search: the formulas that have entered it. A duplicate is marked as dropped.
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
  std::vector<std::size_t> parents{};  // indices into Field::entrants

  // Field::Screen fills in the rest.
  std::string published{};  // the name of the activation that it is a rescaling of, if any
  std::string dropped{};    // why it is not to be trained; empty if it is
  double gain = 1;          // this and `fingerprint` are those of its formula::Shape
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
  // Names that the protocol uses for something else. Evolved and given formulas may not take them.
  std::vector<std::string> reserved_names{};
};

// The formula that the entrant has in that role, before any tuned gain. In any role but the MLP's,
// an evolved formula is rescaled by AtPublishedScale, and any other keeps the scale that it was
// written with.
Formula FormulaInRole(const Entrant& entrant, const std::string& role);

class Field {
 public:
  // `named` are the activations that have a name: the protocol's own, and then the plugins.
  explicit Field(std::vector<Activation> named, Goal goal = {});

  // Fills in the entrant's remaining fields, and gives it a unique name. It is marked as dropped if
  // ShapeOf refuses it, or if it duplicates an earlier entrant. A rival is never dropped.
  Entrant Screen(Entrant entrant) const;
  // The same, if its shape is known already.
  Entrant Screen(Entrant entrant, const absl::StatusOr<formula::Shape>& shape) const;

  // Adds an entrant that Screen has just returned, or one that is being replayed from a record, in
  // its original order.
  void Add(Entrant entrant);

  const std::vector<Entrant>& entrants() const { return entrants_; }
  const std::vector<Activation>& named() const { return named_; }

 private:
  // Whether the entrant races at the scale that it was written with. If so, a rescaling of it
  // counts as a different formula.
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
