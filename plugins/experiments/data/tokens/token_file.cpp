#include "plugins/experiments/data/tokens/token_file.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "plugins/experiments/data/raw_values.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

// llm.c's files open with 256 int32, of which the first are a magic number, a version and the
// count.
constexpr std::size_t kHeaderBytes = 1024;
struct HeaderFormat {
  std::uint32_t magic;
  std::uint32_t version;
  int id_bytes;
};
constexpr std::array<HeaderFormat, 2> kHeaderFormats = {{{20240520, 1, 2}, {20240801, 7, 4}}};

// Other things that are found under names that end in .bin, by how they open.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kOtherKinds = {{
    {"\x93NUMPY"sv, "an array that numpy.save wrote; write the ids with ndarray.tofile"sv},
    {"PK\3\4"sv, "a zip archive, as torch.save writes; write the ids with ndarray.tofile"sv},
    {"\x1F\x8B\x08"sv, "compressed with gzip; unpack it"sv},
    {"\x28\xB5\x2F\xFD"sv, "compressed with zstd; unpack it"sv},
    {"\xC6\xD7\x34\x01"sv, "the weights of a model of llm.c"sv},
    {"\xC8\xD7\x34\x01"sv, "a tokenizer of llm.c"sv},
    {"\x8A\xD8\x34\x01"sv, "a set of llm.c's multiple-choice questions"sv},
}};

std::string StartOf(const fs::path& path) {
  std::string start(1 << 16, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), std::ssize(start)).gcount());
  return start;
}

// Whether the ids are as wide as `Word`. Read as ids of 16 bits, every second one would then be 0
// or, with a vocabulary of hundreds of thousands, tiny beside the others.
template <typename Word>
bool HoldsIdsOf(std::string_view start) {
  constexpr std::size_t kFewestToTell = 16;
  const std::vector<Word> words = RawValuesIn<Word>(start);
  Word low = 0, high = 0;
  for (const Word word : words) {
    if (word > static_cast<Word>(-256)) continue;  // a small negative number, as PyTorch's -100 is
    low = std::max<Word>(low, word & 0xFFFF);
    high = std::max<Word>(high, word >> 16);
  }
  return words.size() >= kFewestToTell && (high == 0 ? low > 0 : high < 8 && low > 0xFF);
}

// Guesses whether the ids are 8 bits wide, such as ASCII codes. Read as 16-bit ids, most would then
// exceed 255 and yet all would have a low byte below 128, which real 16-bit ids do not.
bool HoldsBytes(std::string_view start) {
  constexpr std::ptrdiff_t kFewestToTell = 256;
  const std::vector<std::uint16_t> ids = RawValuesIn<std::uint16_t>(start);
  const auto large = std::ranges::count_if(ids, [](std::uint16_t id) { return id > 0xFF; });
  return large >= std::max(kFewestToTell, std::ssize(ids) / 2) &&
         std::ranges::none_of(ids, [](std::uint16_t id) { return (id & 0x80) != 0; });
}

// Whether it has whole numbers of that floating-point type, as an array from numpy.zeros has.
template <typename Float>
bool HoldsFloats(std::string_view start) {
  constexpr std::size_t kFewestToTell = 16;
  const std::vector<Float> numbers = RawValuesIn<Float>(start);
  return numbers.size() >= kFewestToTell && std::ranges::max(numbers) > 0 &&
         std::ranges::all_of(numbers, [](Float number) {
           return number == std::floor(number) && number >= 0 && number < 1e7;
         });
}

absl::StatusOr<TokenIds> MapWithHeader(const fs::path& path, std::uintmax_t size,
                                       std::string_view start, const HeaderFormat& format) {
  if (size < kHeaderBytes)
    return Invalid(path.string(), " is cut short, within its header; fetch it again");
  const std::vector<std::uint32_t> header =
      RawValuesIn<std::uint32_t>(start.substr(0, kHeaderBytes));
  if (header[1] != format.version) {
    return Invalid(path.string(), " has version ", header[1],
                   " of llm.c's format, and uelu reads version ", format.version);
  }
  const std::uintmax_t expected = kHeaderBytes + std::uintmax_t{header[2]} * format.id_bytes;
  if (size != expected) {
    return Invalid(path.string(), size < expected ? " is cut short" : " is too long",
                   ": its header counts ", header[2], " tokens, which take ", expected,
                   " bytes, and it has ", size, "; fetch it again");
  }
  return TokenIds::Map(path, kHeaderBytes, format.id_bytes);
}

absl::StatusOr<TokenIds> MapBare(const fs::path& path, std::uintmax_t size,
                                 std::string_view start) {
  for (const auto& [opening, kind] : kOtherKinds) {
    if (start.starts_with(opening))
      return Invalid(path.string(), " is not a token file, but ", kind);
  }
  for (const auto& [holds, kind] :
       {std::pair{HoldsFloats<float>(start) || HoldsFloats<double>(start),
                  "floating-point numbers"},
        {HoldsIdsOf<std::uint64_t>(start), "ids of 64 bits"},
        {HoldsBytes(start), "ids of 8 bits"}}) {
    if (holds)
      return Invalid(path.string(), " seems to hold ", kind, "; write the ids as uint16 or uint32");
  }
  const int id_bytes = HoldsIdsOf<std::uint32_t>(start) ? 4 : 2;
  if (size % id_bytes != 0) {
    return Invalid(path.string(), " is cut short: its ", size, " bytes are not a whole number of ",
                   8 * id_bytes, "-bit ids; fetch it again");
  }
  return TokenIds::Map(path, 0, id_bytes);
}

}  // namespace

bool IsTokenFile(const fs::path& path) {
  std::error_code ignored;
  if (!absl::EqualsIgnoreCase(path.extension().string(), ".bin") ||
      !fs::is_regular_file(path, ignored))
    return false;
  const std::string start = StartOf(path);
  // The sample may end within a character.
  for (std::size_t spare = 0; spare < 4 && spare < start.size() / 2; ++spare) {
    if (DecodeText(std::string_view(start).substr(0, start.size() - spare), "").ok()) return false;
  }
  return true;
}

absl::StatusOr<TokenIds> MapTokenFile(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) return Invalid("cannot read ", path.string(), ": ", error.message());
  if (size == 0) return Invalid(path.string(), " is empty; remove or replace it");
  if (!IsTokenFile(path))
    return Invalid(path.string(), " holds text, and not tokens; remove or replace it");
  const std::string start = StartOf(path);
  const std::vector<std::uint32_t> magic = RawValuesIn<std::uint32_t>(start.substr(0, 4));
  for (const HeaderFormat& format : kHeaderFormats) {
    if (magic == std::vector{format.magic}) return MapWithHeader(path, size, start, format);
  }
  return MapBare(path, size, start);
}

}  // namespace uelu::data
