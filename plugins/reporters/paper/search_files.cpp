// search.csv, and the "search" object of comparisons.json, whose candidates have the same fields.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "plugins/reporters/paper/outputs.hpp"
#include "plugins/reporters/paper/record.hpp"

namespace uelu::reporters {
namespace {

std::string WhyItStopped(const SearchCandidate& candidate) {
  if (!HasDiverged(candidate)) return candidate.dropped;
  return absl::StrCat("a run on rung ", candidate.scores.size(),
                      " diverged or was unstable or failed");
}

std::string_view VerdictWord(const Confirmation& confirmation) {
  if (confirmation.state == Confirmation::State::kAbsent) return "absent";
  if (confirmation.state == Confirmation::State::kUnfinished) return "unfinished";
  return confirmation.comparison->verdict;
}

// Adds the confirmation's fields, which are all empty if `own` is null.
void AddConfirmation(const Confirmation* own, Record& record) {
  const Comparison* c = own == nullptr ? nullptr : own->comparison;
  const Comparison none;
  const Comparison& known = c == nullptr ? none : *c;
  record.Add("experiment", own == nullptr || own->results == nullptr ? "" : own->results->name);
  record.Add("n", CellIf(c != nullptr, known.pairs));
  record.Add("confirmed_difference", CellIf(known.difference.n > 0, known.difference.mean));
  record.AddEnds("interval", known.interval);
  record.Add("verdict", own == nullptr ? "" : VerdictWord(*own));
}

Record CandidateRecord(const SearchReport& search, const Placing& placing) {
  const SearchCandidate& candidate = *placing.candidate;
  Record record;
  record.Add("rank", placing.rank);
  record.Add("name", candidate.name);
  record.Add("formula", candidate.text);
  record.Add("status", StatusOf(candidate));
  record.Add("reason", WhyItStopped(candidate));
  record.Add("origin", candidate.origin);
  record.Add("parents", absl::StrJoin(candidate.parents, " "));
  record.Add("published", candidate.published);
  record.Add("gain", CellIf(candidate.dropped.empty(), candidate.gain));
  record.Add("cost", CellIf(candidate.dropped.empty(), candidate.cost));
  record.Add("rung", CellIf(placing.rung.has_value(), placing.rung.value_or(0) + 1));
  for (std::size_t rung = 0; rung < search.rungs.size(); ++rung)
    record.Add(absl::StrCat("score_", rung + 1), ScoreOn(candidate, rung));
  record.Add("difference", placing.difference);
  record.Add("seconds",
             placing.rung ? std::optional(candidate.scores[*placing.rung].seconds) : std::nullopt);
  return record;
}

// The candidate's fields, and then those that only a finalist has.
Record RowOfSearch(const SearchReport& search, const Placing& placing) {
  Record record = CandidateRecord(search, placing);
  const auto found = std::ranges::find(search.finalists, placing.candidate,
                                       [](const Finalist& f) { return f.placing.candidate; });
  const Finalist* finalist = found == search.finalists.end() ? nullptr : &*found;
  record.Add("race_difference", finalist == nullptr ? std::nullopt : finalist->race_difference);
  record.Add("confirmed",
             CellIf(finalist != nullptr, finalist != nullptr && finalist->IsConfirmed()));
  const Confirmation not_begun;
  AddConfirmation(finalist == nullptr               ? nullptr
                  : finalist->confirmations.empty() ? &not_begun
                                                    : finalist->Deciding(),
                  record);
  return record;
}

void AddMetric(const Metric& metric, Record& record) {
  const int direction = statistics::Direction(metric);
  record.Add("metric", metric.name);
  record.Add("higher_is_better", CellIf(direction != 0, direction > 0));
}

nlohmann::ordered_json FinalistJson(const SearchReport& search, const Finalist& finalist) {
  nlohmann::ordered_json object = RowOfSearch(search, finalist.placing).ToJson();
  nlohmann::ordered_json& all = object["confirmations"] = nlohmann::ordered_json::array();
  for (const Confirmation& own : finalist.confirmations) {
    Record record;
    AddConfirmation(&own, record);
    AddMetric(statistics::PrimaryMetric(own.results->schema), record);
    all.push_back(record.ToJson());
  }
  return object;
}

Record RungRecord(const SearchReport& search, std::size_t index) {
  const RaceRung& rung = search.rungs[index];
  Record record;
  record.Add("description", search.results->rungs[index]);
  record.Add("candidates", rung.entered);
  record.Add("best_rival", rung.best_rival == nullptr ? "" : rung.best_rival->name);
  record.Add("rank_correlation", rung.correlation);
  record.Add("n", CellIf(index + 1 < search.rungs.size(), rung.pairs));
  return record;
}

}  // namespace

std::string SearchCsv(const SearchReport& search) {
  const SearchCandidate nobody{.name = ""};
  CsvWriter csv(RowOfSearch(search, {&nobody}).names);
  for (const Placing& placing : search.board) RowOfSearch(search, placing).WriteTo(csv);
  return std::move(csv).Finish();
}

nlohmann::ordered_json SearchJson(const SearchReport& search) {
  const SearchResults& results = *search.results;
  Record record;
  record.Add("outcome", NameOf(search.outcome));
  record.Add("headline", Headline(search));
  record.Add("baseline", search.baseline == nullptr ? "" : search.baseline->name);
  record.Add("experiment", results.experiment);
  record.Add("role", results.role);
  AddMetric(results.metric, record);
  record.Add("race_is_over", results.Is(UELU_SEARCH_RACE_IS_OVER));
  record.Add("has_test_split", !results.Is(UELU_SEARCH_NO_TEST_SPLIT));
  record.Add("candidates", search.counts.candidates);
  record.Add("trained", search.counts.trained);
  record.Add("diverged", search.counts.diverged);
  record.Add("dropped", search.counts.dropped);
  record.Add("waiting", search.counts.waiting);
  record.Add("race_runs", results.race_runs);
  record.Add("confirmation_runs", search.counts.confirmation_runs);

  nlohmann::ordered_json object = record.ToJson();
  for (const char* list : {"rungs", "finalists", "leaders"})
    object[list] = nlohmann::ordered_json::array();
  for (std::size_t index = 0; index < search.rungs.size(); ++index)
    object["rungs"].push_back(RungRecord(search, index).ToJson());
  for (const Finalist& finalist : search.finalists)
    object["finalists"].push_back(FinalistJson(search, finalist));
  for (const Placing& placing : search.leaders)
    object["leaders"].push_back(CandidateRecord(search, placing).ToJson());
  return object;
}

}  // namespace uelu::reporters
