// A search's race as trials. A heat is the part of one round that has the same settings. It is
// stored and run as an experiment, whose runs record nothing but their validation scores.
#ifndef UELU_HOST_STUDY_HEATS_HPP_
#define UELU_HOST_STUDY_HEATS_HPP_

#include <cstddef>
#include <string>
#include <vector>

#include "host/study/study.hpp"

namespace uelu::host {

// A race that has not begun.
search::Race NewRace(const SearchPlan& plan, std::size_t rungs);
search::Rules RulesOf(const SearchPlan& plan);

// The input gain with which the entrant runs: the one that makes its formula bend where GELU does,
// doubled or halved as the variant says. So no formula can win by the scale at which it was
// written.
double RacingGain(const search::Entrant& entrant, const search::Variant& variant);

// The formula that the entrant has in a role other than the MLP's. It has no nodes for a rival that
// leaves that place as it is.
Formula RacedFormula(const SearchPlan& plan, const search::Entrant& entrant);

// One trial for each run of that round, in the same order. Rounds count from 1, and `experiment` is
// the one that the race runs on.
std::vector<Trial> TrialsOfRound(const SearchPlan& plan, const PlannedExperiment& experiment,
                                 const search::Race& race, std::size_t round);

// Removes from a heat's run everything that the race does not read, above all its test scores.
void KeepOnlyValidation(const Schema& of_heat, RunResult& run);

// The best rival and then the finalists, as the arms of their confirmation. None if there are no
// finalists yet.
std::vector<ArmSpec> ConfirmedArms(const SearchPlan& plan, const search::Race& race);

// The whole text of finalists.toml.
std::string FinalistsProtocol(const SearchPlan& plan, const search::Race& race);

}  // namespace uelu::host

#endif  // UELU_HOST_STUDY_HEATS_HPP_
