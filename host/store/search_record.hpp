// What an output folder records of a search: its plan, and a file for each round of its race.
//
// A round's file has the formulas that entered, the runs that were due and, once those have ended,
// their scores. Decisions are read back from there, and never made again, so they stand whatever a
// later release would propose and whatever becomes of the runs' own folders.
#ifndef UELU_HOST_STORE_SEARCH_RECORD_HPP_
#define UELU_HOST_STORE_SEARCH_RECORD_HPP_

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "host/study/search_plan.hpp"

namespace uelu::host {

// race/search.json.
struct SearchRecord {
  SearchPlan plan;
  std::vector<ExperimentSpec> rungs{};
};

// The name of the experiment that has a race, if any has.
std::optional<std::string> FindRacedExperiment(const std::filesystem::path& root);

// Errors are as for the other records.
absl::StatusOr<SearchRecord> ReadSearchRecord(const std::filesystem::path& experiment_dir);
absl::Status WriteSearchRecord(const std::filesystem::path& experiment_dir,
                               const SearchRecord& record);

// Brings the race up to date with the rounds that the folder has recorded.
absl::Status ReadRounds(const std::filesystem::path& experiment_dir, const SearchPlan& plan,
                        search::Race& race);
absl::Status WriteRound(const std::filesystem::path& experiment_dir, const search::Race& race,
                        std::size_t number);

// A folder's search, as far as it is recorded.
struct RecordedSearch {
  ExperimentSpec experiment;  // that it races on
  SearchRecord record;
  search::Race race;
};

// Empty if the folder holds no search.
absl::StatusOr<std::optional<RecordedSearch>> ReadSearch(const std::filesystem::path& root);

}  // namespace uelu::host

#endif  // UELU_HOST_STORE_SEARCH_RECORD_HPP_
