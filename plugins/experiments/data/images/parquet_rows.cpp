// Finding the splits and classes in Hugging Face's Parquet files.
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <variant>

#include "plugins/experiments/data/arrow/image_columns.hpp"
#include "plugins/experiments/data/images/listing.hpp"
#include "plugins/experiments/data/images/splits.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/suggest.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

// A label as the file has it. Numbers sort as numbers.
using LabelValue = std::variant<std::int64_t, std::string>;
using RowsByValue = std::map<LabelValue, std::vector<ImageEntry>>;

struct ParquetSplit {
  SplitCandidate candidate;
  std::vector<fs::path> files{};
};

// A split's shards are named as in train-00000-of-00002.parquet, or are in a folder of its name, as
// in train/0000.parquet.
std::vector<ParquetSplit> GroupIntoSplits(const std::vector<fs::path>& files) {
  std::vector<ParquetSplit> splits;
  for (const fs::path& file : files) {
    std::string name = file.stem();
    for (std::size_t i = 1; i + 1 < name.size(); ++i) {
      if ((name[i] == '-' || name[i] == '_') && absl::ascii_isdigit(name[i + 1])) name.resize(i);
    }
    const bool is_named = SplitRoleOf(name) != SplitRole::kNone;
    const std::string place = file.parent_path() / (is_named ? name + "*.parquet" : "*.parquet");
    if (!is_named) name = file.parent_path().filename();
    auto split = std::ranges::find(splits, place, [](auto& each) { return each.candidate.place; });
    if (split == splits.end()) split = splits.insert(split, {{name, place, true}});
    split->files.push_back(file);
  }
  return splits;
}

// The names of the classes of each column that the metadata calls a ClassLabel.
std::map<std::string, std::vector<std::string>> ClassNamesIn(const std::string& huggingface) {
  using Json = nlohmann::json;
  const Json metadata = Json::parse(huggingface, nullptr, /*allow_exceptions=*/false);
  const Json::json_pointer features("/info/features");
  std::map<std::string, std::vector<std::string>> names;
  if (!metadata.contains(features)) return names;
  for (const auto& [column, feature] : metadata[features].items()) {
    if (feature.contains("names") && feature["names"].is_array() &&
        std::ranges::all_of(feature["names"], &Json::is_string))
      names[column] = feature["names"];
  }
  return names;
}

// The column that the setting names; or else the only one, or the one with a usual name.
absl::StatusOr<std::string> ChooseImageTableColumn(const Settings& settings,
                                                   const std::string& setting,
                                                   const std::vector<std::string>& columns,
                                                   std::initializer_list<const char*> usual) {
  if (const std::string given = settings.Text(setting); !given.empty()) {
    if (std::ranges::count(columns, given) > 0) return given;
    return Invalid(setting, ": it has no such column as \"", given, "\"",
                   Suggestion(given, columns));
  }
  if (columns.empty()) return Invalid("it has no column that could be the ", setting);
  if (columns.size() == 1) return columns.front();
  for (const char* name : usual) {
    if (std::ranges::count(columns, name) > 0) return name;
  }
  return Invalid("set ", setting, " to one of ", absl::StrJoin(columns, ", "));
}

// What the first training file says of all.
struct TableSchema {
  std::string image_column;
  std::string label_column;
  std::vector<std::string> class_names;  // by value; empty if the metadata has none

  static absl::StatusOr<TableSchema> Of(const ImageColumns& columns, const Settings& settings) {
    auto names = ClassNamesIn(columns.huggingface);
    // Columns of classes are preferred to those of numbers or strings, such as ids.
    std::vector<std::string> labels = columns.labels;
    const auto is_plain = [&](const std::string& name) { return !names.contains(name); };
    if (settings.Text("label_column").empty() && !std::ranges::all_of(labels, is_plain))
      std::erase_if(labels, is_plain);
    TableSchema schema;
    UELU_ASSIGN_OR_RETURN(
        schema.image_column,
        ChooseImageTableColumn(settings, "image_column", columns.images, {"image", "img"}));
    UELU_ASSIGN_OR_RETURN(schema.label_column, ChooseImageTableColumn(settings, "label_column",
                                                                      labels, {"label", "labels"}));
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
    if (!is_labelled && file == split.files.front()) break;  // as a competition's test set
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

// Numbers the values that the training rows have.
absl::StatusOr<std::map<LabelValue, std::int32_t>> AddTrainingRows(const ParquetSplit& split,
                                                                   const TableSchema& schema,
                                                                   ImageListing& listing) {
  const std::string& place = split.candidate.place;
  UELU_ASSIGN_OR_RETURN(SplitRows rows, ReadLabels(split, schema, listing.files));
  if (rows.labelled.size() < 2)
    return Invalid(place, " needs at least two classes in its column ", schema.label_column);
  if (std::ranges::all_of(rows.labelled, [](const auto& one) { return one.second.size() == 1; }) &&
      schema.class_names.empty()) {
    return Invalid(place, " has another value in every row of ", schema.label_column,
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
