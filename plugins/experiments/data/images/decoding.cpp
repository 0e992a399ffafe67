#include "plugins/experiments/data/images/decoding.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <thread>

#include "plugins/experiments/data/arrow/image_columns.hpp"
#include "plugins/experiments/data/images/splits.hpp"
#include "plugins/experiments/data/lazy_library.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr std::size_t kMostImageFileBytes = 1'000'000'000;
constexpr std::size_t kImagesInABatch = 4096;
constexpr std::size_t kBytesInABatch = 64 << 20;

auto OpenImageDecoder() {
  // OpenCV reads its limit from the environment as it is loaded.
  setenv("OPENCV_IO_MAX_IMAGE_PIXELS", absl::StrCat(kMostImagePixels).c_str(), /*replace=*/1);
  return ExportOf<decltype(&DecodeImage)>("libuelu_opencv.so", "kUeluDecodeImage");
}

// The codecs print their warnings, which name no file, and have no switch to stop that. So standard
// error is discarded for as long as the result lives.
auto DiscardStandardError() {
  const int saved = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
  const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDERR_FILENO);
  close(nowhere);
  return absl::Cleanup([saved] {
    dup2(saved, STDERR_FILENO);
    close(saved);
  });
}

// A line for each cause. The host truncates a message at 16 kB, so the lists of files get half of
// that in all.
std::string LinesOfFailures(
    const std::map<std::string, std::vector<std::string>>& places_by_cause) {
  constexpr std::size_t kMostPlaces = 10, kBytesForPlaces = 8000;
  std::string lines;
  for (const auto& [cause, places] : places_by_cause) {
    std::size_t shown = kMostPlaces;
    while (shown > 1 && FirstFew(places, shown).size() * places_by_cause.size() > kBytesForPlaces)
      --shown;
    absl::StrAppend(&lines, "\n  ", FirstFew(places, shown), ": ", cause,
                    places.size() > 1 ? absl::StrCat(" (", places.size(), " images)") : "");
  }
  return lines;
}

// Decodes the images that it is given, a batch at a time, on several threads.
class BatchDecoder {
 public:
  struct Job {
    ImageEntry entry;
    std::uint8_t* planes;
    std::optional<std::string> bytes{};  // of a Parquet row, unless it is null
    absl::Status status{};
  };

  BatchDecoder(const ImageListing& listing, std::int64_t side, Background background,
               std::int64_t threads, std::int64_t total, Progress progress)
      : listing_(listing),
        side_(side),
        background_(background),
        threads_(threads),
        total_(total),
        progress_(std::move(progress)) {}

  absl::Status Add(Job job) {
    held_bytes_ += job.bytes ? job.bytes->size() : 0;
    jobs_.push_back(std::move(job));
    const bool is_full = jobs_.size() == kImagesInABatch || held_bytes_ > kBytesInABatch;
    return is_full ? DecodeBatch() : absl::OkStatus();
  }

  absl::Status Finish() {
    UELU_RETURN_IF_ERROR(DecodeBatch());
    std::size_t count = 0;
    for (const auto& [cause, places] : failures_) count += places.size();
    if (count == 0) return absl::OkStatus();
    return Invalid(count, " of ", total_,
                   " images cannot be read; mend or remove them:", LinesOfFailures(failures_));
  }

 private:
  // An error's message leaves out the file's name, so that failures can be grouped by message.
  absl::Status Decode(const Job& job) const {
    if (!listing_.image_column.empty()) {
      return job.bytes ? decode_(*job.bytes, side_, background_, job.planes)
                       : Invalid("it holds no image, or only the path of one");
    }
    const std::string& file = listing_.files[job.entry.file].native();
    if (IsRawPhotograph(file))
      return Invalid("it is a raw photograph, which uelu does not read; convert it to PNG or JPEG");
    const absl::StatusOr<std::string> bytes = ReadFile(file, kMostImageFileBytes);
    if (!bytes.ok()) return Invalid(absl::StrReplaceAll(bytes.status().message(), {{file, "it"}}));
    return decode_(*bytes, side_, background_, job.planes);
  }

  std::string PlaceOf(const ImageEntry& entry) const {
    const std::string& file = listing_.files[entry.file].native();
    return listing_.image_column.empty() ? file : absl::StrCat(file, ", row ", entry.row + 1);
  }

  absl::Status DecodeBatch() {
    const auto restore_standard_error = DiscardStandardError();
    std::atomic<std::size_t> next = 0;
    const auto decode_next = [&] {
      const std::size_t index = next++;
      if (index < jobs_.size()) jobs_[index].status = Decode(jobs_[index]);
      return index < jobs_.size();
    };
    {
      // A jthread is asked to stop when this block is left.
      std::vector<std::jthread> helpers;
      for (std::int64_t i = 1; i < std::min(threads_, std::ssize(jobs_)); ++i) {
        helpers.emplace_back([&](const std::stop_token& stop) {
          while (!stop.stop_requested() && decode_next()) {
          }
        });
      }
      while (decode_next()) {
        const auto begun = static_cast<std::int64_t>(std::min(next.load(), jobs_.size()));
        UELU_RETURN_IF_ERROR(progress_(done_ + begun, total_));
      }
    }
    for (const Job& job : jobs_) {
      if (!job.status.ok())
        failures_[std::string(job.status.message())].push_back(PlaceOf(job.entry));
    }
    done_ += std::ssize(jobs_);
    jobs_.clear();
    held_bytes_ = 0;
    return progress_(done_, total_);
  }

  const ImageListing& listing_;
  decltype(&DecodeImage) decode_ = OpenImageDecoder();
  std::int64_t side_;
  Background background_;
  std::int64_t threads_;
  std::int64_t total_;
  Progress progress_;
  std::int64_t done_ = 0;
  std::vector<Job> jobs_;
  std::size_t held_bytes_ = 0;
  std::map<std::string, std::vector<std::string>> failures_;  // their places, by cause
};

// `jobs` are in the order of their files and rows.
absl::Status AddParquetJobs(const ImageListing& listing, const std::vector<BatchDecoder::Job>& jobs,
                            BatchDecoder& decoder) {
  for (auto job = jobs.begin(); job != jobs.end();) {
    const std::size_t file = job->entry.file;
    const auto is_in_file = [&] { return job != jobs.end() && job->entry.file == file; };
    std::int64_t row = 0;
    UELU_RETURN_IF_ERROR(OpenImageColumnReaders().visit_cells(
        listing.files[file], listing.image_column, [&](std::optional<std::string_view> bytes) {
          if (!is_in_file() || job->entry.row != row++) return absl::OkStatus();
          BatchDecoder::Job filled = *job++;
          filled.bytes = bytes;
          return decoder.Add(std::move(filled));
        }));
    if (is_in_file()) return Invalid(listing.files[file].string(), " has fewer images than labels");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DecodeListedImages(const ImageListing& listing, Background background,
                                std::int64_t threads, const Progress& progress, ImageData& data) {
  std::vector<BatchDecoder::Job> jobs;
  for (const auto& [split, images] :
       {std::pair{&listing.train, &data.train}, {&listing.test, &data.test}}) {
    std::uint8_t* planes = images->pixels.data();
    for (const auto& [label, entries] : *split) {
      for (const ImageEntry& entry : entries)
        jobs.push_back({entry, std::exchange(planes, planes + data.BytesOfAnImage())});
    }
  }
  std::ranges::sort(jobs, {}, [](auto& job) { return std::pair(job.entry.file, job.entry.row); });

  BatchDecoder decoder(listing, data.side, background, threads, std::ssize(jobs), progress);
  if (listing.image_column.empty()) {
    for (const BatchDecoder::Job& job : jobs) UELU_RETURN_IF_ERROR(decoder.Add(job));
  } else {
    UELU_RETURN_IF_ERROR(AddParquetJobs(listing, jobs, decoder));
  }
  return decoder.Finish();
}

}  // namespace uelu::data
