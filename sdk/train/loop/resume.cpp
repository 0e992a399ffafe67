#include "sdk/train/loop/resume.hpp"

#include <absl/strings/str_cat.h>

#include <system_error>

#include "sdk/base/status.hpp"
#include "sdk/formula/text/json.hpp"

namespace uelu::train {
namespace {

namespace fs = std::filesystem;

constexpr int kFormat = 1;
constexpr const char* kLatest = "resume-latest.safetensors";
constexpr const char* kEarlier = "resume-earlier.safetensors";
constexpr std::string_view kBest = "best/";
// The journal is stored as an array, since safetensors limits the size of its metadata. Checkpoints
// of release 1 have it in the metadata, which JournalOf also reads.
constexpr const char* kJournal = "resume/journal";

Json ToJson(const Row& row) {
  Json cells = Json::array();
  for (const auto& [column, value] : row)
    cells.push_back(Json::array({column, NumberToJson(value)}));
  return cells;
}

Row RowFrom(const Json& cells) {
  Row row;
  for (const Json& cell : cells)
    row.emplace_back(cell.at(0).get<std::string>(), NumberFromJson(cell.at(1)));
  return row;
}

std::string Serialise(const Journal& journal) {
  Json rows = Json::array();
  for (const auto& [table, row] : journal.rows) rows.push_back(Json::array({table, ToJson(row)}));
  return Json{{"format", kFormat},
              {"rows", rows},
              {"evaluated_after", journal.evaluated_after},
              {"trained_loss", NumberToJson(journal.trained.loss)},
              {"trained_correct", journal.trained.correct},
              {"trained_count", journal.trained.count},
              {"seconds", NumberToJson(journal.seconds)},
              {"seconds_at_evaluation", NumberToJson(journal.seconds_at_evaluation)},
              {"step_times", journal.step_times.counts},
              {"norms",
               {journal.norms.steps, journal.norms.clipped, NumberToJson(journal.norms.sum),
                NumberToJson(journal.norms.largest)}},
              {"best_merit", NumberToJson(journal.best_merit)},
              {"best_row", ToJson(journal.best_row)}}
      .dump();
}

absl::StatusOr<Journal> JournalOf(weights::File& file) try {
  const Json json = Json::parse(file.arrays.contains(kJournal) ? file.arrays.at(kJournal).bytes
                                                               : file.metadata.at("journal"));
  if (json.at("format") != kFormat) return Invalid("a later release wrote it");
  Journal journal;
  for (const Json& row : json.at("rows"))
    journal.rows.emplace_back(row.at(0).get<std::string>(), RowFrom(row.at(1)));
  journal.evaluated_after = json.at("evaluated_after");
  journal.trained = {NumberFromJson(json.at("trained_loss")), json.at("trained_correct"),
                     json.at("trained_count")};
  journal.seconds = NumberFromJson(json.at("seconds"));
  journal.seconds_at_evaluation = NumberFromJson(json.at("seconds_at_evaluation"));
  if (json.contains("step_times")) json.at("step_times").get_to(journal.step_times.counts);
  if (const auto norms = json.find("norms"); norms != json.end())
    journal.norms = {norms->at(0), norms->at(1), NumberFromJson(norms->at(2)),
                     NumberFromJson(norms->at(3))};
  journal.best_merit = NumberFromJson(json.at("best_merit"));
  journal.best_row = RowFrom(json.at("best_row"));
  for (auto& [name, array] : file.arrays) {
    if (name.starts_with(kBest))
      journal.best_model.arrays[name.substr(kBest.size())] = std::move(array);
  }
  return journal;
} catch (const std::exception& error) {
  return Invalid("its journal cannot be read: ", error.what());
}

}  // namespace

absl::Status SaveResumePoint(const fs::path& folder, const Learner& learner, const Journal& journal,
                             const Host& host) {
  weights::File file = learner.ExportTraining();
  for (const auto& [name, array] : journal.best_model.arrays)
    file.arrays[absl::StrCat(kBest, name)] = array;
  std::string text = Serialise(journal);
  file.arrays[kJournal] = {weights::Type::kU8, {std::ssize(text)}, std::move(text)};
  file.metadata.merge(host.TrialIdentity());
  std::error_code there_is_none_yet;
  fs::rename(folder / kLatest, folder / kEarlier, there_is_none_yet);
  return weights::Write(folder / kLatest, file);
}

absl::StatusOr<std::optional<Journal>> LoadResumePoint(const fs::path& folder, Learner& learner,
                                                       const Host& host) {
  for (const fs::path& path : {folder / kLatest, folder / kEarlier}) {
    absl::StatusOr<weights::File> file = weights::Read(path);
    if (absl::IsNotFound(file.status())) continue;
    if (absl::IsUnavailable(file.status())) return file.status();
    if (!file.ok()) {
      host.Notice(absl::StrCat("passing over a damaged checkpoint: ", file.status().message()));
      // It is moved aside, or the next save would rename it over the good, earlier checkpoint.
      std::error_code ignored;
      fs::rename(path, folder / "resume-damaged.safetensors", ignored);
      continue;
    }
    // The file is undamaged. If it does not fit this run, that is an error, since starting afresh
    // would overwrite good work.
    const std::string place = "cannot resume from " + path.string();
    UELU_RETURN_IF_ERROR(At(place, learner.ImportTraining(*file)));
    absl::StatusOr<Journal> journal = JournalOf(*file);
    UELU_RETURN_IF_ERROR(At(place, journal.status()));
    return *std::move(journal);
  }
  return std::nullopt;
}

bool Rewind(const fs::path& folder, std::int64_t steps, Learner& learner) {
  for (const char* name : {kLatest, kEarlier}) {
    const absl::StatusOr<weights::File> file = weights::Read(folder / name);
    learner.Restart();
    if (absl::IsNotFound(file.status())) return true;
    if (file.ok() && learner.ImportTraining(*file).ok() && learner.steps() <= steps) return true;
  }
  return false;
}

}  // namespace uelu::train
