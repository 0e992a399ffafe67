#include "sdk/search/field.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sdk/formula/graph/roles.hpp"
#include "sdk/formula/inspect/cost.hpp"
#include "sdk/formula/scale/nearest.hpp"
#include "sdk/formula/text/line.hpp"
#include "sdk/search/placement.hpp"

namespace uelu::search {

const char* NameOf(Origin origin) {
  return std::array{"rival", "catalogue", "evolved", "given"}.at(static_cast<std::size_t>(origin));
}

std::vector<std::size_t> ShapeIndex::Near(double fingerprint) const {
  std::vector<std::size_t> alike;
  for (auto near = ids_.lower_bound(fingerprint - formula::kFingerprintTolerance);
       near != ids_.end() && near->first <= fingerprint + formula::kFingerprintTolerance; ++near)
    alike.push_back(near->second);
  std::ranges::sort(alike);
  return alike;
}

Formula FormulaInRole(const Entrant& entrant, const std::string& role) {
  if (role == UELU_ROLE_MLP || entrant.origin == Origin::kRival ||
      entrant.origin == Origin::kCatalogue)
    return entrant.formula;
  Formula formula = entrant.formula;
  for (Parameter& parameter : formula.parameters) {
    if (parameter.kind == UELU_PARAMETER_TRAINABLE && parameter.scope == UELU_SCOPE_MODEL)
      parameter.scope = formula::WrittenScope(role);
  }
  return entrant.origin == Origin::kEvolved ? AtPublishedScale(formula, entrant.gain, role)
                                            : formula;
}

Field::Field(std::vector<Activation> named, Goal goal)
    : named_(std::move(named)), goal_(std::move(goal)) {}

Entrant Field::Screen(Entrant entrant) const {
  const absl::StatusOr<formula::Shape> shape = formula::ShapeOf(entrant.formula);
  return Screen(std::move(entrant), shape);
}

Entrant Field::Screen(Entrant entrant, const absl::StatusOr<formula::Shape>& shape) const {
  if (shape.ok()) {
    entrant.gain = shape->gain;
    entrant.fingerprint = shape->fingerprint;
  }
  if (entrant.origin == Origin::kRival) {
    if (entrant.text.empty()) entrant.text = formula::ToLine(entrant.formula);
    return entrant;
  }
  if (!shape.ok()) {
    entrant.dropped = shape.status().message();
  } else if (const Entrant* twin = FindTwin(entrant)) {
    entrant.dropped =
        absl::StrCat("it is ", twin->name, KeepsItsScale(entrant) ? "" : ", up to scale");
    entrant.published = twin->published;
  } else {
    entrant.published = PublishedNameOf(entrant);
  }
  if (entrant.name.empty() && entrant.dropped.empty()) entrant.name = entrant.published;
  entrant.name = FreeName(entrant);
  if (entrant.text.empty()) entrant.text = formula::ToLine(FormulaInRole(entrant, goal_.role));
  return entrant;
}

void Field::Add(Entrant entrant) {
  if (entrant.dropped.empty()) shapes_.Add(entrant.fingerprint, entrants_.size());
  names_.insert(absl::AsciiStrToLower(entrant.name));
  entrants_.push_back(std::move(entrant));
}

bool Field::KeepsItsScale(const Entrant& entrant) const {
  return goal_.role != UELU_ROLE_MLP && entrant.origin != Origin::kEvolved;
}

bool Field::Repeats(const Entrant& entrant, const Formula& other) const {
  return KeepsItsScale(entrant) ? formula::AreSame(FormulaInRole(entrant, goal_.role), other)
                                : formula::IsRescaling(entrant.formula, other);
}

const Entrant* Field::FindTwin(const Entrant& entrant) const {
  for (const std::size_t id : shapes_.Near(entrant.fingerprint)) {
    const Entrant& other = entrants_[id];
    if (Repeats(entrant, KeepsItsScale(other) ? FormulaInRole(other, goal_.role) : other.formula))
      return &other;
  }
  return nullptr;
}

// Some published activations are rescalings of others, as QuickGELU is of SiLU. The entrant's own
// name is then preferred, and after that the one with the shortest formula.
std::string Field::PublishedNameOf(const Entrant& entrant) const {
  std::vector<std::size_t> alike = NamedShapes().Near(entrant.fingerprint);
  std::ranges::stable_sort(alike, {}, [&](std::size_t id) {
    return named_[id].name == entrant.name ? 0 : formula::LengthOf(named_[id].formula);
  });
  for (const std::size_t id : alike) {
    if (Repeats(entrant, named_[id].formula)) return named_[id].name;
  }
  return "";
}

const ShapeIndex& Field::NamedShapes() const {
  if (named_shapes_) return *named_shapes_;
  named_shapes_.emplace();
  for (std::size_t id = 0; id < named_.size(); ++id) {
    if (const auto shape = formula::ShapeOf(named_[id].formula); shape.ok())
      named_shapes_->Add(shape->fingerprint, id);
  }
  return *named_shapes_;
}

// An entrant with no name is named for its place, as "f12". It can have a named activation's name
// only if it is that activation.
std::string Field::FreeName(const Entrant& entrant) const {
  const std::string stem =
      entrant.name.empty() ? absl::StrCat("f", entrants_.size()) : entrant.name;
  const auto is_taken = [&](const std::string& name) {
    const auto has_it = [&](const Activation& other) {
      return absl::EqualsIgnoreCase(other.name, name);
    };
    const auto is_it = [&](const std::string& other) {
      return absl::EqualsIgnoreCase(other, name);
    };
    return names_.contains(absl::AsciiStrToLower(name)) ||
           (entrant.origin != Origin::kCatalogue &&
            std::ranges::any_of(goal_.reserved_names, is_it)) ||
           (name != entrant.published && std::ranges::any_of(named_, has_it));
  };
  std::string name = stem;
  for (int count = 2; is_taken(name); ++count) name = absl::StrCat(stem, "_", count);
  return name;
}

}  // namespace uelu::search
