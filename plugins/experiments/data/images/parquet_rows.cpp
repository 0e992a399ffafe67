// Finding the splits and classes in Hugging Face's Parquet files.
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <variant>

#include "plugins/experiments/data/arrow/image_columns.hpp"
#include "plugins/experiments/data/images/listing.hpp"
#include "plugins/experiments/data/images/parquet_shards.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

// A label as the file has it. Numbers sort as numbers.
using LabelValue = std::variant<std::int64_t, std::string>;
using ClassNamesByColumn = std::map<std::string, std::vector<std::string>>;
using RowsByValue = std::map<LabelValue, std::vector<ImageEntry>>;

// The names of the classes of each column that the metadata calls a ClassLabel.
ClassNamesByColumn ClassNamesIn(const std::string& huggingface) {
  using Json = nlohmann::json;
  const Json metadata = Json::parse(huggingface, nullptr, /*allow_exceptions=*/false);
  const Json::json_pointer features("/info/features");
  ClassNamesByColumn names;
  if (!metadata.contains(features)) return names;
  for (const auto& [column, feature] : metadata[features].items()) {
    if (feature.contains("names") && feature["names"].is_array() &&
        std::ranges::all_of(feature["names"], &Json::is_string))
      names[column] = feature["names"];
  }
  return names;
}

absl::StatusOr<std::string> ColumnNamedBy(const char* setting, const std::string& given,
                                          const std::vector<std::string>& columns) {
  if (std::ranges::count(columns, given) > 0) return given;
  return Invalid(setting, ": it has no such column as \"", given, "\"", Suggestion(given, columns));
}

// The column that the setting names; or else the only one, or the one with a usual name.
absl::StatusOr<std::string> ChooseImageColumn(const std::string& given,
                                              const std::vector<std::string>& columns) {
  if (!given.empty()) return ColumnNamedBy("image_column", given, columns);
  if (columns.empty()) return Invalid("it has no column that could be the image_column");
  if (columns.size() == 1) return columns.front();
  for (const char* name : {"image", "img"}) {
    if (std::ranges::count(columns, name) > 0) return name;
  }
  return Invalid("set image_column to one of ", absl::StrJoin(columns, ", "));
}

// The column that the setting names, or else the one that its name or the metadata marks as the
// classes. An unmarked one is never taken, since it may hold ids, captions or sizes.
absl::StatusOr<std::string> ChooseLabelColumn(const std::string& given, const ImageColumns& columns,
                                              const ClassNamesByColumn& class_names) {
  const auto is_usual = [](const std::string& name) { return name == "label" || name == "labels"; };
  const std::string choice =
      columns.labels.empty() ? "it has no column that could be the label_column"
                             : "set label_column to one of " + absl::StrJoin(columns.labels, ", ");
  for (const std::string& name : columns.others) {
    if (given.empty() ? !is_usual(name) : name != given) continue;
    return Invalid("its column ", name, " does not hold one integer or string in each row, as a ",
                   "class must be; convert it, or if the classes are elsewhere, ", choice);
  }
  if (!given.empty()) return ColumnNamedBy("label_column", given, columns.labels);
  std::vector<std::string> marked;
  for (const std::string& name : columns.labels) {
    if (is_usual(name) && class_names.contains(name)) return name;
    if (is_usual(name) || class_names.contains(name)) marked.push_back(name);
  }
  if (marked.size() == 1) return marked.front();
  return Invalid(marked.empty() ? "no column is" : "several columns are",
                 " named label or marked as a ClassLabel; ", choice);
}

// The columns and class names, which are read from the first training file and assumed for all.
struct TableSchema {
  std::string image_column;
  std::string label_column;
  std::vector<std::string> class_names;  // by value; empty if the metadata has none

  static absl::StatusOr<TableSchema> Of(const ImageColumns& columns, const Settings& settings) {
    auto names = ClassNamesIn(columns.huggingface);
    TableSchema schema;
    UELU_ASSIGN_OR_RETURN(schema.image_column,
                          ChooseImageColumn(settings.Text("image_column"), columns.images));
    UELU_ASSIGN_OR_RETURN(schema.label_column,
                          ChooseLabelColumn(settings.Text("label_column"), columns, names));
    schema.class_names = names[schema.label_column];
    return schema;
  }

  // Empty for a row with no label. `datasets` writes -1 for that; without its metadata, -1 is a
  // class like any other.
  std::optional<LabelValue> ValueOf(std::optional<std::string_view> cell) const {
    std::int64_t number = 0;
    if (!cell) return std::nullopt;
    if (!absl::SimpleAtoi(*cell, &number) || absl::StrCat(number) != *cell)
      return std::string(*cell);
    if (number == -1 && !class_names.empty()) return std::nullopt;
    return number;
  }

  std::string NameOf(const LabelValue& value) const {
    const auto* number = std::get_if<std::int64_t>(&value);
    if (number == nullptr) return std::get<std::string>(value);
    return *number >= 0 && *number < std::ssize(class_names) ? class_names[*number]
                                                             : absl::StrCat(*number);
  }
};

struct SplitRows {
  RowsByValue labelled;
  std::int64_t unlabelled = 0;
};

// Reads a split's labels, and appends its files to `files`.
absl::StatusOr<SplitRows> ReadLabels(const ParquetSplit& split, const TableSchema& schema,
                                     std::vector<fs::path>& files) {
  const ImageColumnReaders& readers = OpenImageColumnReaders();
  SplitRows rows;
  for (const fs::path& file : split.files) {
    UELU_ASSIGN_OR_RETURN(const ImageColumns columns, readers.list_columns(file));
    const bool is_labelled = std::ranges::count(columns.labels, schema.label_column) > 0;
    if (!is_labelled && file == split.files.front()) break;  // as in a competition's test set
    const std::vector<std::string> names = ClassNamesIn(columns.huggingface)[schema.label_column];
    if (!names.empty() && !schema.class_names.empty() && names != schema.class_names)
      return Invalid(file.string(), " numbers its classes otherwise than the training set does");
    ImageEntry entry{files.size()};
    files.push_back(file);
    UELU_RETURN_IF_ERROR(readers.visit_cells(file, schema.label_column, [&](const auto& cell) {
      if (const std::optional<LabelValue> value = schema.ValueOf(cell)) {
        rows.labelled[*value].push_back(entry);
      } else {
        ++rows.unlabelled;
      }
      ++entry.row;
      return absl::OkStatus();
    }));
  }
  return rows;
}

void NoticeUnlabelledRows(const SplitRows& rows, const std::string& place, ImageListing& listing) {
  if (rows.unlabelled == 0) return;
  listing.notices.push_back(
      absl::StrCat("passing over the rows of ", place, " that have no label: ", rows.unlabelled));
}

// Adds the training rows to `listing`, and returns the class index of each label value in them.
absl::StatusOr<std::map<LabelValue, std::int32_t>> AddTrainingRows(const ParquetSplit& split,
                                                                   const TableSchema& schema,
                                                                   ImageListing& listing) {
  const std::string& place = split.candidate.place;
  UELU_ASSIGN_OR_RETURN(SplitRows rows, ReadLabels(split, schema, listing.files));
  if (rows.labelled.size() < 2)
    return Invalid(place, " needs at least two classes in its column ", schema.label_column);
  std::size_t alone = 0;
  std::size_t shared = 0;
  for (const auto& [value, entries] : rows.labelled)
    (entries.size() == 1 ? alone : shared) += entries.size();
  if (alone > shared && schema.class_names.empty()) {
    return Invalid(place, " has another value in most rows of ", schema.label_column,
                   ", so those are not classes; set label_column to a column that has them");
  }
  std::map<LabelValue, std::int32_t> labels;
  for (auto& [value, entries] : rows.labelled) {
    labels[value] = static_cast<std::int32_t>(listing.classes.size());
    listing.train[labels[value]] = std::move(entries);
    listing.classes.push_back(schema.NameOf(value));
  }
  std::vector<std::string> absent;
  for (std::int64_t value = 0; value < std::ssize(schema.class_names); ++value) {
    if (!labels.contains(value)) absent.push_back(schema.class_names[value]);
  }
  if (!absent.empty()) {
    listing.notices.push_back("passing over classes that have no training images: " +
                              absl::StrJoin(absent, ", "));
  }
  NoticeUnlabelledRows(rows, place, listing);
  return labels;
}

absl::Status AddTestRows(const std::vector<ParquetSplit>& splits, const TableSchema& schema,
                         const std::map<LabelValue, std::int32_t>& labels, ImageListing& listing) {
  std::vector<SplitCandidate> candidates;
  std::vector<SplitRows> rows;
  for (const ParquetSplit& split : splits) {
    UELU_ASSIGN_OR_RETURN(rows.emplace_back(), ReadLabels(split, schema, listing.files));
    candidates.emplace_back(split.candidate).is_labelled = std::ranges::any_of(
        rows.back().labelled, [&](const auto& one) { return labels.contains(one.first); });
  }
  UELU_ASSIGN_OR_RETURN(const std::optional<std::size_t> test,
                        ChooseTestSplit(candidates, listing.notices));
  if (!test) return absl::OkStatus();
  UELU_RETURN_IF_ERROR(CheckSplitIsWhole(splits[*test], candidates));
  const std::string& place = candidates[*test].place;
  for (auto& [value, entries] : rows[*test].labelled) {
    if (!labels.contains(value))
      return Invalid(place, " has the class ", schema.NameOf(value), ", with no training images");
    listing.test[labels.at(value)] = std::move(entries);
  }
  NoticeUnlabelledRows(rows[*test], place, listing);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ImageListing> ListParquetRows(const std::vector<fs::path>& files,
                                             const Settings& settings) {
  std::vector<ParquetSplit> splits = GroupIntoSplits(files);
  if (files.size() == 1) splits.front().candidate.place = files.front();
  std::vector<SplitCandidate> candidates;
  for (const ParquetSplit& split : splits) candidates.push_back(split.candidate);
  UELU_ASSIGN_OR_RETURN(const std::optional<std::size_t> chosen, ChooseTrainingSplit(candidates));
  if (!chosen && splits.size() > 1) {
    return Invalid("neither ", candidates[0].place, " nor ", candidates[1].place,
                   " is named as the training set; name its files train-*.parquet, or set "
                   "image_dir to them alone");
  }
  const ParquetSplit train = splits[chosen.value_or(0)];
  // One shard may be asked for by its name.
  if (train.files.front() != settings.Path("image_dir"))
    UELU_RETURN_IF_ERROR(CheckSplitIsWhole(train, candidates));
  splits.erase(splits.begin() + static_cast<std::ptrdiff_t>(chosen.value_or(0)));

  UELU_ASSIGN_OR_RETURN(const ImageColumns columns,
                        OpenImageColumnReaders().list_columns(train.files.front()));
  const absl::StatusOr<TableSchema> schema = TableSchema::Of(columns, settings);
  UELU_RETURN_IF_ERROR(At(train.files.front().string(), schema.status()));
  ImageListing listing;
  listing.image_column = schema->image_column;
  listing.notices.push_back(absl::StrCat("the images are in the column ", schema->image_column,
                                         ", and their classes in ", schema->label_column));
  UELU_ASSIGN_OR_RETURN(const auto labels, AddTrainingRows(train, *schema, listing));
  UELU_RETURN_IF_ERROR(AddTestRows(splits, *schema, labels, listing));
  return listing;
}

}  // namespace uelu::data
