#include "plugins/experiments/data/text/json.hpp"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "plugins/experiments/data/text/column_values.hpp"
#include "plugins/experiments/data/text/documents.hpp"
#include "plugins/experiments/data/text/json_fields.hpp"
#include "plugins/experiments/data/text/json_reader.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

// Where a file's records are.
struct JsonShape {
  enum class Kind : std::uint8_t {
    kSequence,  // {"text": "a"} {"text": "b"}
    kArray,     // [{"text": "a"}, {"text": "b"}]
    kWrapped,   // {"version": 1, "data": [{"text": "a"}, {"text": "b"}]}
    kColumns,   // {"text": {"0": "a", "1": "b"}}, as pandas' to_json writes by default
    kRows,      // {"0": {"text": "a"}, "1": {"text": "b"}}, as it does with orient="index"
  };

  Kind kind = Kind::kSequence;
  ColumnNames keys{};  // of the wrapped array, or of the columns
};

// Whether the text starts like a JSON object, {"key":, or like a Python dict. A dict counts so that
// it gets a syntax error, and is not trained on as plain text.
bool OpensAsObject(std::string_view text) {
  if (!absl::ConsumePrefix(&text, "{")) return false;
  text = absl::StripLeadingAsciiWhitespace(text);
  if (!text.starts_with('"') && !text.starts_with('\'')) return false;
  const std::size_t close = text.find(text.front(), 1);
  return close != text.npos &&
         absl::StripLeadingAsciiWhitespace(text.substr(close + 1)).starts_with(':');
}

enum class Elements : std::uint8_t {
  kTurns,
  kTurnsOrRecords,  // such as {"from": "Ann", "text": "Hello"}, which may be a whole email
  kRecords,
  kOther,
};

Elements ElementsLike(const boost::json::value& first) {
  if (!IsTurn(first)) return first.is_number() ? Elements::kOther : Elements::kRecords;
  const boost::json::object& turn = first.get_object();
  const bool only_a_turn =
      !turn.contains("text") && (turn.contains("role") || turn.contains("value"));
  return only_a_turn ? Elements::kTurns : Elements::kTurnsOrRecords;
}

bool MayBeTurns(Elements elements) {
  return elements == Elements::kTurns || elements == Elements::kTurnsOrRecords;
}

// Classifies the next array by its first element. The whole array is consumed only if it may be a
// chat's turns, or if `to_the_end` is set.
absl::StatusOr<Elements> PassArray(JsonReader& json, bool to_the_end) {
  std::optional<Elements> elements;
  const auto step = [&]() -> absl::StatusOr<bool> {
    UELU_ASSIGN_OR_RETURN(const boost::json::value* element, json.Read());
    if (!elements) elements = ElementsLike(*element);
    return to_the_end || MayBeTurns(*elements);
  };
  UELU_RETURN_IF_ERROR(json.ForEachElement(step).status());
  return elements.value_or(Elements::kOther);
}

// Tells an object whose keys label rows, as numbers, dates or ids do, from one of named fields.
class Keys {
 public:
  void Add(std::string_view key) {
    ++count_;
    numbered_ = numbered_ && !key.empty() && absl::ascii_isdigit(key.front());
  }
  bool LabelRows() const { return count_ > kMostFields || (count_ > 0 && numbered_); }

 private:
  static constexpr std::size_t kMostFields = 256;

  std::size_t count_ = 0;
  bool numbered_ = true;
};

// Moves past the object that comes next, and returns whether its keys label rows.
absl::StatusOr<bool> PassObject(JsonReader& json) {
  Keys keys;
  const auto step = [&](const std::string& key) -> absl::StatusOr<bool> {
    keys.Add(key);
    UELU_RETURN_IF_ERROR(json.Skip());
    return true;
  };
  UELU_RETURN_IF_ERROR(json.ForEachMember(step).status());
  return keys.LabelRows();
}

// The facts that decide whether a file's one object is itself a record, or holds the records.
struct ObjectOutline {
  bool has_text = false;  // as a string under a wanted key, or as a chat
  bool all_columns = true;
  Keys keys;
  ColumnNames columns;
  ColumnNames arrays;
  std::size_t longest_array = 0;
  std::size_t longest_string = 0;
};

absl::StatusOr<ObjectOutline> OutlineOf(JsonReader& json, const TextOptions& options) {
  const ColumnNames wanted = WantedColumns(options);
  ObjectOutline outline;
  const auto step = [&](const std::string& key) -> absl::StatusOr<bool> {
    const char first = json.Peek();
    const std::size_t start = json.text().offset();
    bool is_column = false;
    outline.keys.Add(key);
    if (first == '[') {
      UELU_ASSIGN_OR_RETURN(const Elements elements, PassArray(json, true));
      outline.has_text |=
          elements == Elements::kTurns && (options.column.empty() || IsAmong(key, wanted));
      outline.arrays.push_back(key);
      if (elements != Elements::kOther)
        outline.longest_array = std::max(outline.longest_array, json.text().offset() - start);
    } else if (first == '{') {
      UELU_ASSIGN_OR_RETURN(is_column, PassObject(json));
    } else {
      UELU_ASSIGN_OR_RETURN(const boost::json::value* value, json.Read());
      if (const boost::json::string* string = value->if_string()) {
        outline.has_text |= IsAmong(key, wanted);
        outline.longest_string = std::max(outline.longest_string, string->size());
      }
    }
    outline.all_columns &= is_column;
    if (outline.all_columns) outline.columns.push_back(key);
    return true;
  };
  UELU_RETURN_IF_ERROR(json.ForEachMember(step).status());
  return outline;
}

// This reads the first value, which is the whole file if that is one object.
absl::StatusOr<JsonShape> ShapeOf(const Contents& contents, const TextOptions& options) {
  using Kind = JsonShape::Kind;
  JsonReader json(contents);
  if (json.Peek() == '[') {
    UELU_ASSIGN_OR_RETURN(const Elements elements, PassArray(json, false));
    return JsonShape{MayBeTurns(elements) && json.Peek() != '\0' ? Kind::kSequence : Kind::kArray};
  }
  if (json.Peek() != '{') return JsonShape();
  UELU_ASSIGN_OR_RETURN(const ObjectOutline outline, OutlineOf(json, options));
  if (json.Peek() != '\0' || outline.has_text) return JsonShape();
  if (outline.all_columns) return JsonShape{Kind::kColumns, outline.columns};
  if (outline.keys.LabelRows() && outline.arrays.empty()) return JsonShape{Kind::kRows};
  for (const std::string& key : outline.arrays) {
    if (IsSameName(key, WantedColumns(options).front())) return JsonShape{Kind::kWrapped, {key}};
  }
  if (outline.longest_array <= outline.longest_string) return JsonShape();
  if (outline.arrays.size() == 1) return JsonShape{Kind::kWrapped, outline.arrays};
  return Invalid(contents.path(), ": it has several arrays (", absl::StrJoin(outline.arrays, ", "),
                 "); choose one of strings with text_column, or save the records as JSON Lines");
}

class JsonScan {
 public:
  JsonScan(const Contents& contents, const RecordVisitor& visit)
      : path_(contents.path()), json_(contents), visit_(visit) {}

  absl::Status Run(const JsonShape& shape, const ColumnNames& wanted) {
    json_.Peek();
    UELU_ASSIGN_OR_RETURN(const bool finished, VisitAll(shape, wanted));
    return finished ? json_.ExpectEnd() : absl::OkStatus();
  }

 private:
  absl::StatusOr<bool> VisitAll(const JsonShape& shape, const ColumnNames& wanted) {
    if (shape.kind == JsonShape::Kind::kSequence) return VisitSequence();
    if (shape.kind == JsonShape::Kind::kArray) return VisitArray();
    if (shape.kind == JsonShape::Kind::kRows) return VisitMembers();
    const bool wrapped = shape.kind == JsonShape::Kind::kWrapped;
    ColumnNames keys = shape.keys;
    std::erase_if(keys, [&wanted](const std::string& key) { return !IsAmong(key, wanted); });
    if (keys.size() > 1) {
      return Invalid(path_,
                     ": its columns are stored apart, so text_column can name only one; "
                     "save it with to_json(NAME, orient=\"records\", lines=True)");
    }
    if (keys.empty()) keys = shape.keys;
    return json_.ForEachMember([&](const std::string& key) -> absl::StatusOr<bool> {
      if (std::ranges::count(keys, key) > 0 && json_.Peek() == (wrapped ? '[' : '{'))
        return wrapped ? VisitArray() : VisitMembers(&key);
      UELU_RETURN_IF_ERROR(json_.Skip());
      return true;
    });
  }

  absl::StatusOr<bool> VisitSequence() {
    for (bool more = true; more;) {
      if (json_.Peek() == '\0') return true;
      UELU_ASSIGN_OR_RETURN(more, VisitNext(0));
    }
    return false;
  }

  absl::StatusOr<bool> VisitArray() {
    std::int64_t number = 0;
    return json_.ForEachElement([&] { return VisitNext(++number); });
  }

  // Each member is a record, or with `column`, that field of one.
  absl::StatusOr<bool> VisitMembers(const std::string* column = nullptr) {
    std::int64_t number = 0;
    return json_.ForEachMember([&](const std::string&) { return VisitNext(++number, column); });
  }

  // A record has a `number` for messages where many may share a line.
  absl::StatusOr<bool> VisitNext(std::int64_t number, const std::string* column = nullptr) {
    const std::int64_t line = json_.text().line();
    UELU_ASSIGN_OR_RETURN(const boost::json::value* value, json_.Read());
    const absl::StatusOr<Record> record =
        column == nullptr ? fields_.Of(*value) : fields_.OfField(*column, *value);
    absl::StatusOr<bool> more = record.ok() ? visit_(*record) : record.status();
    if (more.ok()) return more;
    return At(absl::StrCat(path_, ":", line, number == 0 ? "" : absl::StrCat(": record ", number)),
              more.status());
  }

  std::string path_;
  JsonReader json_;
  JsonFields fields_;
  const RecordVisitor& visit_;
};

// In pandas' layout by column, AddDocuments sees one cell at a time, so it cannot notice that rows
// with no text in `name` have text in another column. This checks for that, and relies on every
// column having its rows in the same order.
absl::Status CheckNullRows(const RecordScan& scan, const std::string& name,
                           const std::string& file) {
  std::vector<bool> blank;
  std::size_t bytes = 0;
  UELU_RETURN_IF_ERROR(scan({name}, [&](Record cell) {
    blank.push_back(IsBlank(cell.front().text));
    bytes += cell.front().text.size();
    return true;
  }));
  if (std::count(blank.begin(), blank.end(), true) < 2) return absl::OkStatus();
  std::string column;
  std::size_t row = 0;
  std::size_t other_bytes = 0;
  UELU_RETURN_IF_ERROR(scan({}, [&](Record cell) {
    const Field& field = cell.front();
    if (field.name != column) {
      column = field.name;
      row = 0;
    }
    if (row < blank.size() && blank[row] && IsProse(field.text)) other_bytes += field.text.size();
    ++row;
    return other_bytes <= bytes / 10;
  }));
  if (other_bytes <= bytes / 10) return absl::OkStatus();
  return Invalid(file, ": rows that have nothing in \"", name, "\" have text in \"", column,
                 "\"; set text_column to one of them, or to read both, save the file with "
                 "to_json(NAME, orient=\"records\", lines=True)");
}

}  // namespace

bool LooksLikeJson(std::string_view opening) {
  opening = absl::StripLeadingAsciiWhitespace(opening);
  if (opening.starts_with('[') &&
      OpensAsObject(absl::StripLeadingAsciiWhitespace(opening.substr(1))))
    return true;
  int lines = 0;
  int objects = 0;
  for (const std::string_view line : absl::StrSplit(opening, '\n', absl::SkipWhitespace())) {
    ++lines;
    if (OpensAsObject(absl::StripLeadingAsciiWhitespace(line))) ++objects;
  }
  // A program's source may be full of such lines too, but it does not open with a JSON value.
  if (opening.find_first_of("{\"") == 0 || opening.starts_with("null"))
    return objects > 0 && 2 * objects >= lines;
  constexpr int kMostOtherLines = 2;  // as a comment or a code fence takes
  return objects > kMostOtherLines && lines - objects <= kMostOtherLines;
}

absl::Status AddJson(const Contents& contents, const TextOptions& options, Joiner& joiner) {
  UELU_ASSIGN_OR_RETURN(const JsonShape shape, ShapeOf(contents, options));
  if (shape.kind == JsonShape::Kind::kWrapped)
    options.notice(absl::StrCat("the records are taken from \"", shape.keys.front(), "\""));
  const RecordScan scan = [&](const ColumnNames& wanted, const RecordVisitor& visit) {
    return JsonScan(contents, visit).Run(shape, wanted);
  };
  UELU_ASSIGN_OR_RETURN(const ColumnNames columns, ChooseColumns(scan, contents.path(), options));
  if (shape.kind == JsonShape::Kind::kColumns && options.column.empty() && !columns.empty())
    UELU_RETURN_IF_ERROR(CheckNullRows(scan, columns.front(), contents.path()));
  return AddDocuments(scan, columns, contents.path(), options, joiner);
}

}  // namespace uelu::data
