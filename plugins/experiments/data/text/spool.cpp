#include "plugins/experiments/data/text/spool.hpp"

#include <filesystem>
#include <utility>

#include "plugins/experiments/data/text/joiner.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr std::size_t kSpoolBlockBytes = 1 << 20;

}  // namespace

Spool::Spool(const Request& request, const Host& host)
    : progress_(ProgressTo(host, "read the text", "byte")) {
  auto file =
      request.data_dir.empty() ? absl::NotFoundError("") : ScratchFile::Create(request.data_dir);
  if (!file.ok()) file = ScratchFile::Create(std::filesystem::temp_directory_path());
  status_ = file.status();
  if (!file.ok()) return;
  file_ = *std::move(file);
  file_->Unlink();
}

bool Spool::Append(std::string_view text) {
  if (!status_.ok()) return false;
  is_blank_ = is_blank_ && IsBlank(text);
  status_ = file_->Append(text);
  constexpr std::size_t kWorkOfAnEmptyText = kSpoolBlockBytes / 16;
  unreported_ += text.empty() ? kWorkOfAnEmptyText : text.size();
  if (unreported_ >= kSpoolBlockBytes) {
    unreported_ = 0;
    status_.Update(progress_(file_->size(), /*total=*/0));
  }
  return status_.ok();
}

absl::StatusOr<TextSource> Spool::Finish() {
  UELU_RETURN_IF_ERROR(status_);
  UELU_RETURN_IF_ERROR(file_->Flush());
  return TextSource{file_->size(), std::bind_front(&ScratchFile::Read, file_)};
}

absl::StatusOr<std::string> DigestOf(const TextSource& text, const Progress& progress) {
  Sha256 digest;
  for (std::size_t offset = 0; offset < text.size; offset += kSpoolBlockBytes) {
    if (offset > 0) UELU_RETURN_IF_ERROR(progress(offset, text.size));
    UELU_ASSIGN_OR_RETURN(const std::string block, text.read(offset, kSpoolBlockBytes));
    digest.Add(block);
  }
  return digest.Finish();
}

}  // namespace uelu::data
