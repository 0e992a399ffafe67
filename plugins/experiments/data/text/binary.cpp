#include "plugins/experiments/data/text/binary.hpp"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "plugins/experiments/data/text/contents.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

using namespace std::string_view_literals;

struct BinaryForm {
  std::string_view sign;  // its first bytes, or its extension
  std::string_view what;
  std::string_view advice = "give its text as plain text, JSON Lines, CSV or Parquet";
};

constexpr std::string_view kSaveTokens =
    "if it holds token ids, save them as a .bin file, with astype(\"<u2\").tofile(NAME)";
constexpr std::string_view kSaveParquet =
    "save it as Parquet, as with to_parquet(NAME) of Hugging Face's datasets";
constexpr std::string_view kSaveCsv = "save the sheet as CSV in UTF-8";
constexpr std::string_view kUnpack = "unpack it";

constexpr std::array kBinaryOpenings = std::to_array<BinaryForm>({
    {"\x93NUMPY", "a NumPy array", kSaveTokens},
    {"ARROW1\0\0"sv, "an Arrow file", kSaveParquet},
    {"\xFF\xFF\xFF\xFF", "an Arrow file", kSaveParquet},
    {"PAR1\x15", "a Parquet file within an archive or compressed", kUnpack},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
    {"\x89HDF", "an HDF5 file"},
    {"SQLite format 3\0"sv, "an SQLite database"},
    {"%PDF-", "a PDF document"},
    {"\xD0\xCF\x11\xE0", "an Excel or Word document"},
    {"\x89PNG", "a PNG image"},
    {"\xFF\xD8\xFF", "a JPEG image"},
    {"7z\xBC\xAF", "a 7-Zip archive", kUnpack},
    {"Rar!\x1A", "a RAR archive", kUnpack},
    {"\x04\x22\x4D\x18", "an LZ4 archive", kUnpack},
    {"PK\x03\x04", "a zip archive that is truncated, or is within another", "replace or unpack it"},
});

constexpr std::array kBinaryArchives = std::to_array<BinaryForm>({
    {".npz", "an archive of NumPy arrays", kSaveTokens},
    {".pt", "a PyTorch file", kSaveTokens},
    {".pth", "a PyTorch file", kSaveTokens},
    {".xlsx", "an Excel workbook", kSaveCsv},
    {".ods", "an OpenDocument spreadsheet", kSaveCsv},
    {".docx", "a Word document"},
    {".odt", "an OpenDocument text"},
    {".epub", "an EPUB book"},
});

absl::Status RefusalOf(const BinaryForm& form) {
  return Invalid("it is ", form.what, ", which cannot be read as text; ", form.advice);
}

// Whether there are zeros and other control codes, as in few texts that lack a byte-order mark.
bool LooksBinary(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF") ||
      bytes.starts_with("\0\0\xFE\xFF"sv))
    return false;
  const auto controls = std::ranges::count_if(bytes, [](char c) {
    return c != '\0' && c != '\x1B' && absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
  });
  return bytes.find('\0') != std::string_view::npos && controls > std::ssize(bytes) / 100;
}

}  // namespace

absl::Status RefuseBinary(const std::filesystem::path& name, std::string_view first_bytes) {
  for (const BinaryForm& form : kBinaryOpenings) {
    if (first_bytes.starts_with(form.sign)) return RefusalOf(form);
  }
  if (HasExtension(name, {".safetensors"}))
    return RefusalOf({"", "a safetensors file", kSaveTokens});
  if (!LooksBinary(first_bytes)) return absl::OkStatus();
  return RefusalOf({"", "a binary file, or UTF-16 with no byte-order mark"});
}

absl::Status RefuseBinaryArchive(const std::filesystem::path& name) {
  for (const BinaryForm& form : kBinaryArchives) {
    if (HasExtension(name, {form.sign})) return RefusalOf(form);
  }
  return absl::OkStatus();
}

}  // namespace uelu::data
