#include "plugins/reporters/figures/figures.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>

#include "plugins/reporters/output/text.hpp"
#include "sdk/formula/graph/roles.hpp"

namespace uelu::reporters {
namespace {

void ExplainMargin(Figure& figure) {
  const auto has_margin = [](const Panel& panel) { return panel.x.margin + panel.y.margin > 0; };
  if (std::ranges::any_of(figure.panels, has_margin))
    figure.legend.push_back({"Margin of equivalence", {kMarginColour}, Mark::kBarUp});
}

void Apply(const Typography& typography, Figure& figure) {
  constexpr double kNarrowestPanel = 2;
  figure.width = typography.width / typography.Zoom();
  figure.height = typography.height / typography.Zoom();
  figure.columns = std::clamp<std::size_t>(static_cast<std::size_t>(figure.width / kNarrowestPanel),
                                           1, figure.columns);
  if (!typography.titles) figure.title = figure.caveat;
}

// A figure with more panels than fit a page goes on in NAME_2, NAME_3, …
Figures Paginate(Figures figures) {
  constexpr double kPageHeight = 8.2;
  constexpr double kAroundPanel = 0.72;
  Figures pages;
  std::set<std::string> names;
  for (Figure& figure : figures) {
    const std::vector<Panel> panels = std::exchange(figure.panels, {});
    const auto rows = static_cast<std::size_t>(kPageHeight / (figure.panel_height + kAroundPanel));
    const std::size_t per_page = std::max<std::size_t>(rows, 1) * figure.columns;
    int number = 1;
    for (std::size_t first = 0; first < panels.size(); first += per_page) {
      Figure& page = pages.emplace_back(figure);
      page.panels.assign(panels.data() + first,
                         panels.data() + std::min(first + per_page, panels.size()));
      page.name = SafeFileName(figure.name);
      while (!names.insert(page.name).second) {
        page.name = SafeFileName(absl::StrCat(figure.name, "_", ++number));
      }
    }
  }
  return pages;
}

// What a figure's title and its caption add, if it shows only some of the activations.
std::pair<std::string, std::string> WhatIsShown(std::size_t shown, std::size_t all) {
  if (shown == all) return {};
  return {absl::StrCat(" (", shown, " of ", all, " activations)"),
          absl::StrCat(" Only the leaders are shown, and the CSV files have the other ",
                       all - shown, ".")};
}

}  // namespace

Figures FiguresOf(const StudyReport& study, const Typography& typography,
                  const std::optional<SearchReport>& search) {
  Figures figures;
  if (search) {
    AddFinalistShapes(*search, study, figures);
    AddRaceProgress(*search, figures);
    AddRaceCosts(*search, figures);
    AddRungPredictions(*search, figures);
  }
  AddForest(study, figures);
  AddExperimentSweeps(study, figures);
  // A search's formulas may have any scale as written, so it has a figure of its own for them.
  for (const formula::Role& role : formula::kRoles) {
    if (!search) AddActivations(study, role.name, figures);
  }
  AddRegionOccupancy(study, figures);
  for (const ExperimentReport& experiment : study) {
    AddTuning(experiment, figures);
    AddTrainedActivations(experiment, figures);
    AddCurves(experiment, figures);
    AddWallClock(experiment, figures);
    AddLengths(experiment, figures);
    AddSweeps(experiment, figures);
    AddParameters(experiment, figures);
    for (const formula::Role& role : formula::kRoles) {
      AddParametersBySite(experiment, role.name, figures);
      AddRegionsBySite(experiment, role.name, figures);
      AddPreactivations(experiment, role.name, figures);
      AddLearnedShapes(experiment, role.name, figures);
      AddDiagnostics(experiment, role.name, figures);
    }
  }
  for (Figure& figure : figures) {
    ExplainMargin(figure);
    Apply(typography, figure);
  }
  return Paginate(std::move(figures));
}

Figure& AddFigure(Figures& figures, const ExperimentReport& experiment, const std::string& kind,
                  const std::string& subject, const std::string& caption) {
  const std::size_t all = experiment.results->arms.size();
  const auto [part, rest] = WhatIsShown(all - experiment.unshown.size(), all);
  return figures.emplace_back(
      Figure{.name = absl::StrCat(experiment.results->name, "_", kind),
             .title = absl::StrCat(subject, part, ": ", experiment.Title()),
             .caption = absl::StrCat(experiment.Title(), ". ", caption, rest),
             .experiment = experiment.results->name,
             .caveat = experiment.caveat.empty() ? "" : "[" + experiment.caveat + "]"});
}

Figure& AddFigure(Figures& figures, const ExperimentReport& experiment, std::string_view role,
                  const std::string& kind, const std::string& subject, const std::string& caption) {
  if (role == UELU_ROLE_MLP) return AddFigure(figures, experiment, kind, subject, caption);
  return AddFigure(figures, experiment, NameInRole(role, kind),
                   absl::StrCat(subject, " (", role, ")"),
                   absl::StrCat("The sites of the ", role, " formula. ", caption));
}

Figure& AddFigure(Figures& figures, const SearchReport& search, const std::string& kind,
                  const std::string& subject, const std::string& caption) {
  const std::string caveat = search.caveat.empty() ? "" : "[" + search.caveat + "]";
  const std::string ending = caveat.empty() ? "" : " " + caveat;
  return figures.emplace_back(Figure{.name = "search_" + kind,
                                     .title = subject + ending,
                                     .caption = caption + ending,
                                     .experiment = kSearchFigures,
                                     .caveat = caveat});
}

Figure& AddFigure(Figures& figures, const StudyReport& study, const std::string& name,
                  const std::string& subject, const std::string& caption) {
  std::set<std::string> caveats;
  std::set<std::string_view> unshown;
  for (const ExperimentReport& experiment : study) {
    caveats.insert(experiment.caveat);
    for (const ArmReport* arm : experiment.unshown) unshown.insert(arm->arm->name);
  }
  const std::size_t all = CountActivations(study);
  const auto [part, rest] = WhatIsShown(all - unshown.size(), all);
  const bool mixed = caveats.size() > 1;
  caveats.erase("");
  if (caveats.empty()) return figures.emplace_back(Figure{name, subject + part, caption + rest});
  const std::string note =
      absl::StrCat(" [", mixed ? "in part: " : "", absl::StrJoin(caveats, "; "), "]");
  return figures.emplace_back(Figure{.name = name,
                                     .title = subject + part + note,
                                     .caption = caption + rest + note,
                                     .caveat = note.substr(1)});
}

}  // namespace uelu::reporters
