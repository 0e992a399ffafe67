#include "plugins/experiments/data/memo.hpp"

#include <utility>

#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::data {

Memo::Memo(const Request& request, std::vector<std::filesystem::path> files,
           std::string_view question)
    : files_(std::move(files)), stamp_(StampOf(files_)) {
  if (request.data_dir.empty()) return;
  path_ = std::filesystem::path(request.data_dir) / "memos" /
          (Sha256().Add(stamp_.digest).Add(question).Finish() + ".safetensors");
}

std::optional<Memo::Facts> Memo::Recall() const {
  absl::StatusOr<weights::File> file = weights::Read(path_);  // a format that has a checksum
  if (!file.ok()) return std::nullopt;
  return std::move(file->metadata);
}

void Memo::Keep(Facts facts) const {
  if (path_.empty() || !stamp_.is_settled || StampOf(files_).digest != stamp_.digest) return;
  if (MakeFolder(path_.parent_path()).ok())
    weights::Write(path_, {{}, std::move(facts)}).IgnoreError();
}

}  // namespace uelu::data
