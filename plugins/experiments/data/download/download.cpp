#include "plugins/experiments/data/download/download.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "plugins/experiments/data/download/transfer.hpp"
#include "plugins/experiments/data/file_lock.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxFailures = 7;      // attempts in a row that added nothing to the file
constexpr int kMaxWrongContent = 2;  // complete transfers that gave the wrong bytes
constexpr std::chrono::milliseconds kTick(50);
constexpr std::chrono::seconds kFirstWait(1);  // it doubles with each failure
constexpr std::chrono::seconds kLongestWait(900);
constexpr std::string_view kHuggingFace = "https://huggingface.co";

std::int64_t SizeOf(const fs::path& path) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  return error ? 0 : static_cast<std::int64_t>(size);
}

void Discard(const fs::path& path) {
  std::error_code ignored;
  fs::remove(path, ignored);
}

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return std::string(absl::StripAsciiWhitespace(value == nullptr ? "" : value));
}

Address OwnAddress(const RemoteFile& file) {
  const std::string url = file.base_url + file.name;
  if (!url.starts_with(absl::StrCat(kHuggingFace, "/"))) return {url, ""};
  const std::string endpoint = Variable("HF_ENDPOINT");
  return {absl::StrCat(endpoint.empty() ? kHuggingFace : absl::StripSuffix(endpoint, "/"),
                       url.substr(kHuggingFace.size())),
          Variable("HF_TOKEN")};
}

Address AddressOf(const RemoteFile& file, const std::string& mirror) {
  if (mirror.empty()) return OwnAddress(file);
  std::string base(absl::StripSuffix(mirror, "/"));
  if (!absl::StrContains(mirror, "://")) {
    base = fs::absolute(mirror).string();
    base = "file://" +
           absl::StrReplaceAll(base, {{"%", "%25"}, {" ", "%20"}, {"#", "%23"}, {"?", "%3F"}});
  }
  return {absl::StrCat(base, "/", file.name), ""};
}

class Download {
 public:
  Download(const RemoteFile& file, const Request& request, const Host& host, Sleep sleep)
      : file_(file),
        host_(host),
        sleep_(sleep),
        address_(AddressOf(file, request.mirror)),
        place_(PlaceOf(file, request)),
        partial_(place_.string() + ".partial"),
        progress_(ProgressTo(host, "download " + file.name, "byte")) {}

  absl::Status Run() {
    UELU_RETURN_IF_ERROR(MakeFolder(place_.parent_path()));
    const fs::path lock_path = place_.parent_path() / absl::StrCat(".", file_.name, ".lock");
    UELU_ASSIGN_OR_RETURN(const FileLock lock,
                          FileLock::Take(lock_path, std::bind_front(&Download::Wait, this)));
    const bool locked = lock.is_held();
    if (IsPresent(place_)) return absl::OkStatus();

    // Where locks do not work, each process has a partial file of its own, and cannot resume.
    if (!locked) partial_ = TemporaryBeside(place_);
    const absl::Status status = TransferWithRetries();
    if (!locked || SizeOf(partial_) == 0) Discard(partial_);
    return status;
  }

 private:
  absl::Status Wait(bool is_first_wait) const {
    if (is_first_wait)
      host_.Notice(absl::StrCat("waiting for another process, which is downloading ", file_.name));
    return Pause(kTick);
  }

  absl::Status Pause(std::chrono::milliseconds time) const {
    for (; time.count() > 0; time -= kTick) {
      UELU_RETURN_IF_ERROR(progress_(SizeOf(partial_), file_.bytes));
      sleep_(kTick);
    }
    return absl::OkStatus();
  }

  absl::Status BackOff(const TransferOutcome& outcome, int failures) const {
    const std::chrono::seconds wait =
        std::max(outcome.asked_to_wait, kFirstWait * (1 << (failures - 1)));
    if (wait > kLongestWait) {
      return absl::AbortedError(absl::StrCat(
          outcome.status.message(), "; the server asks to be left for ", wait.count(), " s"));
    }
    host_.Notice(absl::StrCat(file_.name, ": ", outcome.status.message(), "; trying again in ",
                              wait.count(), " s"));
    return Pause(wait);
  }

  absl::Status Commit() const {
    if (!IsOfficial(partial_, file_)) {
      return absl::DataLossError(absl::StrCat("the ", SizeOf(partial_),
                                              " bytes that came fail the checksum; they may be "
                                              "an error page"));
    }
    return CommitFile(partial_, place_);
  }

  absl::Status TransferWithRetries() const {
    std::int64_t furthest = SizeOf(partial_);
    int failures = 0;
    int wrong_content = 0;
    while (true) {
      const bool fresh = SizeOf(partial_) == 0;
      const TransferOutcome outcome = Transfer(address_, partial_, file_.bytes, progress_);
      absl::Status status = outcome.status.ok() ? Commit() : outcome.status;
      if (absl::IsDataLoss(status)) {
        Discard(partial_);
        if (fresh ? ++wrong_content == kMaxWrongContent : ++failures == kMaxFailures) return status;
      } else if (!absl::IsAborted(status)) {
        return status;
      } else if (SizeOf(partial_) > furthest) {
        furthest = SizeOf(partial_);
        failures = 0;
      } else {
        if (++failures == kMaxFailures) return status;
        UELU_RETURN_IF_ERROR(BackOff(outcome, failures));
      }
    }
  }

  const RemoteFile& file_;
  const Host& host_;
  Sleep sleep_;
  Address address_;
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
  Sha256 digest;
  return digest.AddFile(path).ok() && digest.Finish() == file.sha256;
}

void SleepFor(std::chrono::milliseconds time) { std::this_thread::sleep_for(time); }

absl::StatusOr<fs::path> Obtain(const RemoteFile& file, const Request& request, const Host& host,
                                std::string_view other_ways, Sleep sleep) {
  fs::path place = PlaceOf(file, request);
  if (IsPresent(place)) return place;

  std::string cause = "downloads are off";
  if (!request.offline) {
    absl::Status status = Download(file, request, host, sleep).Run();
    if (status.ok()) return place;
    if (absl::IsCancelled(status)) return status;
    cause = absl::StrCat("the download", request.mirror.empty() ? "" : " from the mirror",
                         " failed (", status.message(), ")");
  }
  return NotFound(file.name, " is missing, and ", cause, ". Get it from ", file.base_url, file.name,
                  " and save it as ", place.string(), other_ways.empty() ? "" : ". ", other_ways);
}

}  // namespace uelu::data
