#include "plugins/experiments/data/scratch_file.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {

absl::StatusOr<std::unique_ptr<ScratchFile>> ScratchFile::Create(
    const std::filesystem::path& folder) {
  UELU_RETURN_IF_ERROR(MakeFolder(folder));
  std::unique_ptr<ScratchFile> scratch(new ScratchFile);
  scratch->path_ = TemporaryBeside(folder / "");
  scratch->file_.reset(std::fopen(scratch->path_.c_str(), "w+xe"));
  if (!scratch->file_) return scratch->Fault("write");
  return scratch;
}

ScratchFile::~ScratchFile() { Unlink(); }

absl::Status ScratchFile::Append(std::string_view bytes) {
  size_ += bytes.size();
  return bytes.empty() || std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1
             ? absl::OkStatus()
             : Fault("write");
}

absl::Status ScratchFile::Flush() {
  return std::fflush(file_.get()) == 0 ? absl::OkStatus() : Fault("write");
}

absl::StatusOr<std::string> ScratchFile::Read(std::size_t offset, std::size_t count) const {
  std::string bytes(std::min(count, size_ - std::min(offset, size_)), '\0');
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t more = pread(fileno(file_.get()), &bytes[done], bytes.size() - done,
                               static_cast<off_t>(offset + done));
    if (more <= 0) return Fault("read");
    done += more;
  }
  return bytes;
}

void ScratchFile::Unlink() const { unlink(path_.c_str()); }

absl::Status ScratchFile::KeepAs(const std::filesystem::path& path) const {
  return CommitFile(path_, path);
}

absl::Status ScratchFile::Fault(std::string_view verb) const {
  const std::string cause = std::generic_category().message(errno);
  return Unavailable("cannot ", verb, " a file in ", path_.parent_path().string(), ": ", cause);
}

}  // namespace uelu::data
