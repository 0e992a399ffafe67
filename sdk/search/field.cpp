#include "sdk/search/field.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sdk/formula/scale/nearest.hpp"
#include "sdk/formula/text/line.hpp"

namespace uelu::search {

const char* NameOf(Origin origin) {
  return std::array{"rival", "catalogue", "evolved", "given"}.at(static_cast<std::size_t>(origin));
}

std::optional<std::size_t> ShapeIndex::Find(
    const Formula& formula, double fingerprint,
    const std::function<const Formula&(std::size_t)>& formula_of) const {
  std::set<std::size_t> alike;
  for (auto near = ids_.lower_bound(fingerprint - formula::kFingerprintTolerance);
       near != ids_.end() && near->first <= fingerprint + formula::kFingerprintTolerance; ++near)
    alike.insert(near->second);
  const auto same = std::ranges::find_if(
      alike, [&](std::size_t id) { return formula::IsRescaling(formula, formula_of(id)); });
  return same == alike.end() ? std::nullopt : std::optional(*same);
}

Field::Field(std::vector<Activation> named) : named_(std::move(named)) {}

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
    entrant.text = formula::ToLine(entrant.formula);
    return entrant;
  }
  if (!shape.ok()) {
    entrant.dropped = shape.status().message();
  } else {
    const auto of_entrant = [&](std::size_t id) -> const Formula& { return entrants_[id].formula; };
    const auto of_named = [&](std::size_t id) -> const Formula& { return named_[id].formula; };
    if (const auto twin = shapes_.Find(entrant.formula, entrant.fingerprint, of_entrant)) {
      entrant.dropped = absl::StrCat("it is ", entrants_[*twin].name, ", up to scale");
      entrant.published = entrants_[*twin].published;
    } else if (const auto id = NamedShapes().Find(entrant.formula, entrant.fingerprint, of_named)) {
      entrant.published = entrant.origin == Origin::kCatalogue ? entrant.name : named_[*id].name;
    }
  }
  if (entrant.name.empty() && entrant.dropped.empty()) entrant.name = entrant.published;
  entrant.name = FreeName(entrant);
  if (entrant.text.empty()) entrant.text = formula::ToLine(entrant.formula);
  return entrant;
}

void Field::Add(Entrant entrant) {
  if (entrant.dropped.empty()) shapes_.Add(entrant.fingerprint, entrants_.size());
  names_.insert(absl::AsciiStrToLower(entrant.name));
  entrants_.push_back(std::move(entrant));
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
    return names_.contains(absl::AsciiStrToLower(name)) ||
           (name != entrant.published && std::ranges::any_of(named_, has_it));
  };
  std::string name = stem;
  for (int count = 2; is_taken(name); ++count) name = absl::StrCat(stem, "_", count);
  return name;
}

}  // namespace uelu::search
