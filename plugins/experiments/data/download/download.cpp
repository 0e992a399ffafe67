#include "plugins/experiments/data/download/download.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <fstream>
#include <thread>

#include "plugins/experiments/data/download/transfer.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxSetbacks = 4;      // attempts that brought the file no nearer
constexpr int kMaxWrongContent = 2;  // whole transfers that were not the file
constexpr std::chrono::milliseconds kTick(50);
constexpr int kTicksAfterFirstSetback = 5;

std::int64_t SizeOf(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  return error ? 0 : static_cast<std::int64_t>(size);
}

void Discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

std::string AddressOf(const RemoteFile& file, const std::string& mirror) {
  if (mirror.empty()) return file.base_url + file.name;
  std::string base(absl::StripSuffix(mirror, "/"));
  if (!absl::StrContains(mirror, "://")) {
    base = fs::absolute(mirror).string();
    base = "file://" +
           absl::StrReplaceAll(base, {{"%", "%25"}, {" ", "%20"}, {"#", "%23"}, {"?", "%3F"}});
  }
  return absl::StrCat(base, "/", file.name);
}

class Download {
 public:
  Download(const RemoteFile& file, const Request& request, const Host& host)
      : file_(file),
        url_(AddressOf(file, request.mirror)),
        place_(PlaceOf(file, request)),
        partial_(place_.string() + ".partial"),
        progress_(ProgressTo(host, "download " + file.name, "byte")) {}

  absl::Status Run() {
    UELU_RETURN_IF_ERROR(MakeFolder(place_.parent_path()));
    const fs::path lock_path = place_.parent_path() / absl::StrCat(".", file_.name, ".lock");
    const int lock = open(lock_path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    const absl::Cleanup unlock = [lock] {
      if (lock >= 0) close(lock);
    };
    UELU_ASSIGN_OR_RETURN(const bool locked, WaitFor(lock));
    if (IsPresent(place_)) return absl::OkStatus();

    // Where locks do not work, each process has a partial file of its own, and cannot resume.
    if (!locked) partial_ = TemporaryBeside(place_);
    const absl::Status status = Persist();
    if (!locked || SizeOf(partial_) == 0) Discard(partial_);
    return status;
  }

 private:
  absl::StatusOr<bool> WaitFor(int lock) const {
    while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) return false;
      UELU_RETURN_IF_ERROR(Pause(1));
    }
    return true;
  }

  absl::Status Pause(int ticks) const {
    for (int tick = 0; tick < ticks; ++tick) {
      UELU_RETURN_IF_ERROR(progress_(SizeOf(partial_), file_.bytes));
      std::this_thread::sleep_for(kTick);
    }
    return absl::OkStatus();
  }

  absl::Status Attempt() const {
    UELU_RETURN_IF_ERROR(Transfer(url_, partial_, file_.bytes, progress_));
    if (!IsOfficial(partial_, file_)) {
      return absl::DataLossError(absl::StrCat("the ", SizeOf(partial_),
                                              " bytes that came fail the checksum; they may be "
                                              "an error page"));
    }
    return CommitFile(partial_, place_);
  }

  absl::Status Persist() const {
    std::int64_t furthest = SizeOf(partial_);
    int setbacks = 0;
    int wrong_content = 0;
    while (true) {
      const bool fresh = SizeOf(partial_) == 0;
      absl::Status status = Attempt();
      if (absl::IsDataLoss(status)) {
        Discard(partial_);
        if (fresh ? ++wrong_content == kMaxWrongContent : ++setbacks == kMaxSetbacks) return status;
      } else if (!absl::IsAborted(status)) {
        return status;
      } else if (SizeOf(partial_) > furthest) {
        furthest = SizeOf(partial_);
      } else {
        if (++setbacks == kMaxSetbacks) return status;
        UELU_RETURN_IF_ERROR(Pause(kTicksAfterFirstSetback << (setbacks - 1)));
      }
    }
  }

  const RemoteFile& file_;
  std::string url_;
  fs::path place_;
  fs::path partial_;
  Progress progress_;
};

}  // namespace

fs::path PlaceOf(const RemoteFile& file, const Request& request) {
  return fs::path(request.data_dir) / file.folder / file.name;
}

bool IsPresent(const fs::path& path) {
  std::error_code ignored;
  return fs::symlink_status(path, ignored).type() != fs::file_type::not_found;
}

bool IsOfficial(const fs::path& path, const RemoteFile& file) {
  if (SizeOf(path) != file.bytes) return false;
  std::ifstream stream(path, std::ios::binary);
  std::string block(1 << 18, '\0');
  Sha256 digest;
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
    digest.Add(std::string_view(block).substr(0, stream.gcount()));
  }
  return digest.Finish() == file.sha256;
}

absl::StatusOr<fs::path> Obtain(const RemoteFile& file, const Request& request, const Host& host,
                                std::string_view other_ways) {
  fs::path place = PlaceOf(file, request);
  if (IsPresent(place)) return place;

  std::string cause = "downloads are off";
  if (!request.offline) {
    absl::Status status = Download(file, request, host).Run();
    if (status.ok()) return place;
    if (absl::IsCancelled(status)) return status;
    cause = absl::StrCat("the download", request.mirror.empty() ? "" : " from the mirror",
                         " failed (", status.message(), ")");
  }
  return absl::NotFoundError(absl::StrCat(
      file.name, " is missing, and ", cause, ". Get it from ", file.base_url, file.name,
      " and save it as ", place.string(), other_ways.empty() ? "" : ". ", other_ways));
}

}  // namespace uelu::data
