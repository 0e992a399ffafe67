#include "plugins/experiments/data/text/contents.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "plugins/experiments/data/text/binary.hpp"
#include "sdk/archive/reader.hpp"
#include "sdk/base/status.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kOpeningBytes = 1 << 16;

absl::StatusOr<std::optional<std::string>> NextVisible(ArchiveReader& archive) {
  while (true) {
    UELU_ASSIGN_OR_RETURN(std::optional<std::string> name, archive.Next());
    if (!name || !IsHidden(*name)) return name;
  }
}

// The name of the one file within, once it is known not to be binary.
absl::StatusOr<fs::path> NameOfTextIn(const fs::path& path) {
  UELU_ASSIGN_OR_RETURN(auto archive, ArchiveReader::Open(path, ArchiveReader::Format::kAny));
  UELU_ASSIGN_OR_RETURN(const std::optional<std::string> entry, NextVisible(archive));
  if (!entry) return path;
  std::string bytes(1024, '\0');
  UELU_ASSIGN_OR_RETURN(const std::size_t count, archive.Read(bytes));
  bytes.resize(count);
  if (entry->empty()) {
    UELU_RETURN_IF_ERROR(RefuseBinary(path, bytes));
    return path;
  }
  UELU_RETURN_IF_ERROR(RefuseBinaryArchive(path));
  UELU_ASSIGN_OR_RETURN(const std::optional<std::string> another, NextVisible(archive));
  if (another) {
    return Invalid("it holds both ", *entry, " and ", *another,
                   "; unpack it, and give one file or a folder");
  }
  UELU_RETURN_IF_ERROR(At(*entry, RefuseBinary(*entry, bytes)));
  return *entry;
}

}  // namespace

bool IsHidden(const fs::path& path) {
  return std::ranges::any_of(path, [](const fs::path& part) {
    return (part.string().starts_with('.') && part != "." && part != "..") || part == "__MACOSX";
  });
}

bool HasExtension(const fs::path& path, std::initializer_list<std::string_view> extensions) {
  const auto ends_in = [](const fs::path& name, std::initializer_list<std::string_view> any) {
    return std::ranges::count(any, absl::AsciiStrToLower(name.extension().string())) > 0;
  };
  const bool compressed = ends_in(path, {".gz", ".bz2", ".xz", ".zst", ".zstd"});
  return ends_in(compressed ? path.stem() : path, extensions);
}

// One pass over the file.
class Contents::Reading {
 public:
  explicit Reading(const Contents& contents)
      : contents_(contents), decoder_(contents.path()), bytes_(contents.block_bytes_, '\0') {}

  // An error is held back until the text before it has been returned, since the reader may reach
  // its limit on stories within that text.
  absl::StatusOr<std::string_view> NextBlock() {
    text_.clear();
    while (text_.empty() && !ended_ && fault_.ok()) fault_ = DecodeMore();
    if (text_.empty()) UELU_RETURN_IF_ERROR(fault_);
    if (contents_.cr_ends_lines_) std::ranges::replace(text_, '\r', '\n');
    return text_;
  }

 private:
  absl::Status DecodeMore() {
    if (!contents_.go_on_()) return absl::CancelledError();
    const absl::StatusOr<std::size_t> count = ReadBytes();
    if (!count.ok()) return At(contents_.path(), count.status());
    ended_ = *count < bytes_.size();
    return decoder_.Decode(std::string_view(bytes_).substr(0, *count), ended_, text_);
  }

  absl::StatusOr<std::size_t> ReadBytes() {
    if (!archive_) {
      UELU_ASSIGN_OR_RETURN(archive_,
                            ArchiveReader::Open(contents_.path_, ArchiveReader::Format::kAny));
      UELU_ASSIGN_OR_RETURN(const std::optional<std::string> entry, NextVisible(*archive_));
      if (!entry) return 0;
    }
    return archive_->Read(bytes_);
  }

  const Contents& contents_;
  std::optional<ArchiveReader> archive_;
  TextDecoder decoder_;
  std::string bytes_;
  std::string text_;
  bool ended_ = false;
  absl::Status fault_;
};

absl::StatusOr<Contents> Contents::Open(const fs::path& path, std::size_t block_bytes,
                                        std::function<bool()> go_on) {
  const absl::StatusOr<fs::path> name = NameOfTextIn(path);
  UELU_RETURN_IF_ERROR(At(path.string(), name.status()));
  Contents contents;
  contents.path_ = path;
  contents.name_ = *name;
  contents.block_bytes_ = block_bytes;
  contents.go_on_ = std::move(go_on);

  // A file with no LF at all has the line ends of an old Mac, or none.
  std::string& opening = contents.opening_;
  bool has_lf = false;
  bool has_cr = false;
  TextCursor text = contents.Read();
  while ((!has_lf || opening.size() < kOpeningBytes) && !text.Peek().empty()) {
    const std::string_view block = text.TakeBlock();
    opening += block.substr(0, kOpeningBytes - opening.size());
    has_lf = has_lf || absl::StrContains(block, '\n');
    has_cr = has_cr || absl::StrContains(block, '\r');
  }
  if (!has_lf) UELU_RETURN_IF_ERROR(text.status());
  contents.cr_ends_lines_ = has_cr && !has_lf;
  if (contents.cr_ends_lines_) std::ranges::replace(opening, '\r', '\n');
  contents.opening_is_all_ =
      text.status().ok() && opening.size() < std::min(block_bytes, kOpeningBytes);
  return contents;
}

TextCursor Contents::Read() const {
  if (opening_is_all_) return TextCursor(opening_);
  return TextCursor([reading = std::make_shared<Reading>(*this)] { return reading->NextBlock(); });
}

}  // namespace uelu::data
