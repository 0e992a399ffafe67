// The figures of a study. The Add functions append to a list of figures. A figure that the results
// have no data for gets no panels, and FiguresOf leaves it out.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_FIGURES_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_FIGURES_HPP_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plugins/reporters/analysis/search.hpp"
#include "plugins/reporters/analysis/study.hpp"
#include "plugins/reporters/figures/figure.hpp"
#include "sdk/formula/scale/gains.hpp"

namespace uelu::reporters {

using Figures = std::vector<Figure>;
using Lines = std::map<double, std::vector<Point>>;  // by site

// All the figures, in reading order, with distinct names that are safe for files.
Figures FiguresOf(const StudyReport& study, const Typography& typography = {},
                  const std::optional<SearchReport>& search = {});

// Adds an empty figure named EXPERIMENT_KIND, with the experiment's caveat in title and caption.
Figure& AddFigure(Figures& figures, const ExperimentReport& experiment, const std::string& kind,
                  const std::string& subject, const std::string& caption);
// Adds an empty figure about one role's sites. Its name and title give the role, unless it is the
// MLP's.
Figure& AddFigure(Figures& figures, const ExperimentReport& experiment, std::string_view role,
                  const std::string& kind, const std::string& subject, const std::string& caption);
// Adds an empty figure of the whole study, with every caveat in its title and caption.
Figure& AddFigure(Figures& figures, const StudyReport& study, const std::string& name,
                  const std::string& subject, const std::string& caption);
// Adds an empty figure named search_KIND.
Figure& AddFigure(Figures& figures, const SearchReport& search, const std::string& kind,
                  const std::string& subject, const std::string& caption);

// palette.cpp
// An arm's style: twelve colours, each with its own marker, and then again with other dashes.
Style ArmStyle(std::size_t colour);
// A site's colour, which goes from dark to light with its depth in the model.
Style SiteStyle(std::size_t site, std::size_t sites);
// A region's colour: 0 is closed, 1 is transition and 2 is open.
Style RegionStyle(std::size_t region);

// outcomes.cpp
void AddForest(const StudyReport& study, Figures& figures);
void AddSweeps(const ExperimentReport& experiment, Figures& figures);
// The axis for differences from the baseline, with its origin and the margin.
Axis DifferenceAxis(const ExperimentReport& experiment);
// The comparison's mean difference as y, with its interval if it has one.
Point DifferenceAt(double x, const ExperimentReport& experiment, const Comparison& c);

// settings.cpp
void AddExperimentSweeps(const StudyReport& study, Figures& figures);

// race.cpp
void AddRaceProgress(const SearchReport& search, Figures& figures);
void AddRaceCosts(const SearchReport& search, Figures& figures);
void AddRungPredictions(const SearchReport& search, Figures& figures);

// tuning.cpp
void AddTuning(const ExperimentReport& experiment, Figures& figures);

// formulas.cpp
void AddActivations(const StudyReport& study, std::string_view role, Figures& figures);
void AddTrainedActivations(const ExperimentReport& experiment, Figures& figures);
// `study` gives the finalists their colours.
void AddFinalistShapes(const SearchReport& search, const StudyReport& study, Figures& figures);
// The gains that the arm's runs had. Empty if its formula is not known, or cannot have them.
std::optional<formula::Gains> TrainedGains(const ExperimentReport& experiment,
                                           const ArmReport& arm);
// What a plot against z assumes of the formula's other inputs, such as " at u = 1".
std::string PlotAssumption(const Formula& formula);

// training.cpp
void AddCurves(const ExperimentReport& experiment, Figures& figures);
void AddParameters(const ExperimentReport& experiment, Figures& figures);
// A metric of the curve, by step: its mean over the arm's seeds, in a band of one sd.
std::vector<Point> MeanCurve(const ArmReport& arm, const Schema& schema, const Metric& metric);
// The same metric's paired difference from the baseline, in its 95% interval at each step.
std::vector<Point> DifferenceCurve(const ExperimentReport& experiment, const Comparison& c,
                                   const Metric& metric);

// costs.cpp
void AddWallClock(const ExperimentReport& experiment, Figures& figures);
void AddLengths(const ExperimentReport& experiment, Figures& figures);

// regions.cpp
void AddRegionOccupancy(const StudyReport& study, Figures& figures);
void AddRegionsBySite(const ExperimentReport& experiment, std::string_view role, Figures& figures);

// sites.cpp
void AddParametersBySite(const ExperimentReport& experiment, std::string_view role,
                         Figures& figures);
void AddPreactivations(const ExperimentReport& experiment, std::string_view role, Figures& figures);
// The mean density of the preactivations, by site.
Lines Densities(const ArmReport& arm, std::string_view role);

// shapes.cpp
void AddLearnedShapes(const ExperimentReport& experiment, std::string_view role, Figures& figures);

// diagnostics.cpp
void AddDiagnostics(const ExperimentReport& experiment, std::string_view role, Figures& figures);

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_FIGURES_HPP_
