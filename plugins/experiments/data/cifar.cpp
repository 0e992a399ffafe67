#include "plugins/experiments/data/cifar.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_cat.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <functional>
#include <optional>
#include <span>

#include "plugins/experiments/data/download/download.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "sdk/archive/reader.hpp"
#include "sdk/base/digest.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

// One image's record is a coarse label, which is not used, a fine label and the pixels.
constexpr std::size_t kRecordBytes = 2 + kImageBytes;

// Only the archive's checksum is published, and not the images'. So once an archive has passed, the
// fingerprint of its images is kept in this file, the receipt.
constexpr char kReceipt[] = ".official";
constexpr std::size_t kFingerprintSize = 64;

constexpr char kPythonFolder[] = "cifar-100-python";
constexpr char kPythonArchive[] = "cifar-100-python.tar.gz";

struct Split {
  const char* name;
  std::size_t official_count;
  Images* images;
  std::string digest{};  // empty until it is read
};
using Splits = std::array<Split, 2>;

// Reads the next bytes, and returns how many. It fills the buffer, except at the end.
using Source = std::function<absl::StatusOr<std::size_t>(std::span<char>)>;

// Returns the digest of the fine labels and pixels, and adds them to `images` unless that is null.
absl::StatusOr<std::string> ReadRecords(const Source& read, Images* images) {
  Sha256 digest;
  std::array<char, kRecordBytes> record;
  for (std::size_t number = 1;; ++number) {
    UELU_ASSIGN_OR_RETURN(const std::size_t size, read(record));
    if (size == 0 && number > 1) return digest.Finish();
    if (size < kRecordBytes) {
      return Invalid("truncated: image ", number, " has ", size, " of its ", kRecordBytes,
                     " bytes; remove the file, or replace it with CIFAR-100's binary version");
    }
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(record.data());
    if (bytes[1] >= kImageClasses) {
      return Invalid("image ", number, " has the label ", int{bytes[1]}, ", outside 0 to 99; ",
                     "remove the file, or replace it with CIFAR-100's binary version");
    }
    digest.Add({record.data() + 1, kRecordBytes - 1});
    if (images == nullptr) continue;
    images->labels.push_back(bytes[1]);
    images->pixels.insert(images->pixels.end(), bytes + 2, bytes + kRecordBytes);
  }
}

// Asks for huge pages, since faulting in small ones takes longer than reading the file.
void ReservePixels(Images& images, std::size_t bytes) {
  constexpr std::uintptr_t kPage = 64 << 10;  // a multiple of every usual size
  images.pixels.reserve(bytes);
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(images.pixels.data()) % kPage;
  if (bytes > skipped) madvise(images.pixels.data() + skipped, bytes - skipped, MADV_HUGEPAGE);
}

absl::StatusOr<std::string> ReadBinary(const fs::path& path, Images& images) {
  std::ifstream file(path, std::ios::binary);
  std::error_code error(file ? 0 : errno, std::generic_category());
  const std::uintmax_t size = error ? 0 : fs::file_size(path, error);
  if (error) return Invalid("cannot be read: " + error.message());
  ReservePixels(images, size);
  return ReadRecords(
      [&file](std::span<char> buffer) -> absl::StatusOr<std::size_t> {
        if (file.read(buffer.data(), std::ssize(buffer)).bad())
          return Invalid("cannot be read to its end");
        return file.gcount();
      },
      &images);
}

// Reads the records into `split`, and saves them at `copy` if the folder allows.
absl::Status Unpack(const Source& source, const fs::path& copy, const Progress& progress,
                    Split& split) {
  MakeFolder(copy.parent_path()).IgnoreError();
  const fs::path temporary = TemporaryBeside(copy);
  const absl::Cleanup remove_temporary = [&temporary] {
    std::error_code ignored;
    fs::remove(temporary, ignored);
  };
  std::ofstream file(temporary, std::ios::binary);
  ReservePixels(*split.images, split.official_count * kImageBytes);
  const auto read = [&](std::span<char> buffer) -> absl::StatusOr<std::size_t> {
    UELU_RETURN_IF_ERROR(progress(std::ssize(split.images->labels), split.official_count));
    UELU_ASSIGN_OR_RETURN(const std::size_t size, source(buffer));
    file.write(buffer.data(), static_cast<std::streamsize>(size));
    return size;
  };
  UELU_ASSIGN_OR_RETURN(split.digest, ReadRecords(read, split.images));
  file.close();
  if (file) CommitFile(temporary, copy).IgnoreError();
  return absl::OkStatus();
}

// Returns the records' digest. It also unpacks them, unless `split` has been read already.
absl::StatusOr<std::string> DigestAndUnpack(const Source& source, const fs::path& folder,
                                            const Host& host, Split& split) {
  if (!split.digest.empty()) return ReadRecords(source, nullptr);
  const Progress progress = ProgressTo(host, absl::StrCat("unpack ", split.name), "image");
  UELU_RETURN_IF_ERROR(At(split.name, Unpack(source, folder / split.name, progress, split)));
  return split.digest;
}

std::string Fingerprint(std::string_view train_digest, std::string_view test_digest) {
  return Sha256Of(absl::StrCat("cifar ", train_digest, " ", test_digest));
}

// Unpacks the splits that are not read yet, and returns the fingerprint of the archive's images.
absl::StatusOr<std::string> ReadArchive(const fs::path& path, const fs::path& folder,
                                        const Host& host, Splits& splits) {
  UELU_ASSIGN_OR_RETURN(auto archive, ArchiveReader::Open(path, ArchiveReader::Format::kTar));
  std::array<std::string, 2> digests;
  while (true) {
    UELU_ASSIGN_OR_RETURN(const std::optional<std::string> entry, archive.Next());
    if (!entry) break;
    for (std::size_t i = 0; i < splits.size(); ++i) {
      if (fs::path(*entry).filename() != splits[i].name) continue;
      UELU_ASSIGN_OR_RETURN(
          digests[i], DigestAndUnpack(std::bind_front(&ArchiveReader::Read, &archive), folder, host,
                                      splits[i]));
    }
  }
  for (const Split& split : splits) {
    if (!split.digest.empty()) continue;
    return Invalid("it holds no ", split.name, "; CIFAR-100's binary version is needed");
  }
  return Fingerprint(digests[0], digests[1]);
}

// Reads the missing splits from the pickles. Returns their fingerprint if they are official.
absl::StatusOr<std::string> ReadPythonVersion(const fs::path& source, const fs::path& folder,
                                              const Host& host, Splits& splits) {
  std::array<std::string, 2> digests;
  bool official = true;
  for (std::size_t i = 0; i < splits.size(); ++i) {
    UELU_ASSIGN_OR_RETURN(const PickledSplit pickled,
                          ReadPickledSplit(source, fs::path(splits[i].name).stem()));
    official = official && pickled.official;
    std::string_view rest = pickled.records;
    const auto read = [&rest](std::span<char> buffer) -> absl::StatusOr<std::size_t> {
      const std::size_t count = rest.copy(buffer.data(), buffer.size());
      rest.remove_prefix(count);
      return count;
    };
    UELU_ASSIGN_OR_RETURN(digests[i], DigestAndUnpack(read, folder, host, splits[i]));
  }
  return official ? Fingerprint(digests[0], digests[1]) : "";
}

// The path of the Python version's folder, or else of its archive. Empty if there is neither.
fs::path FindPythonVersion(const fs::path& data_dir) {
  fs::path folder = data_dir / kPythonFolder;
  if (IsPresent(folder / "train") && IsPresent(folder / "test")) return folder;
  return IsPresent(data_dir / kPythonArchive) ? data_dir / kPythonArchive : fs::path();
}

std::string OtherWays(const fs::path& data_dir, const fs::path& folder) {
  std::string ways = absl::StrCat("Or put train.bin and test.bin in ", folder.string(), ", or ",
                                  kPythonArchive, " or its folder in ", data_dir.string());
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(data_dir, ignored)) {
    if (Exists(entry.path() / "train.bin") && Exists(entry.path() / "test.bin")) {
      return absl::StrCat(ways, "; to use those in ", entry.path().string(),
                          ", copy or link that folder to ", folder.string());
    }
  }
  return ways;
}

// Reads the splits that the folder lacks. Returns the official images' fingerprint, if it is known.
absl::StatusOr<std::string> ReadMissingSplits(const RemoteFile& archive, const Request& request,
                                              const Host& host, Splits& splits) {
  fs::path path = PlaceOf(archive, request);
  const fs::path folder = path.parent_path();
  const bool complete = std::ranges::none_of(splits, &std::string::empty, &Split::digest);
  std::string receipt = ReadFile(folder / kReceipt).value_or("");
  if (complete && receipt.size() == kFingerprintSize) return receipt;

  const fs::path python = FindPythonVersion(request.data_dir);
  if (const fs::path beside = fs::path(request.data_dir) / archive.name; IsPresent(beside)) {
    path = beside;
  } else if (!complete && !IsPresent(path) && !python.empty()) {
    NoticeOnce(request, host,
               absl::StrCat("the images are taken from ", python.string(), ", and kept in ",
                            folder.string()));
    UELU_ASSIGN_OR_RETURN(std::string fingerprint, ReadPythonVersion(python, folder, host, splits));
    if (fingerprint.empty()) return receipt;
    WriteFile(folder / kReceipt, fingerprint).IgnoreError();
    return fingerprint;
  } else if (!complete) {
    UELU_ASSIGN_OR_RETURN(path,
                          Obtain(archive, request, host, OtherWays(request.data_dir, folder)));
  }
  const bool official = IsOfficial(path, archive);
  if (complete && !official) return receipt;

  absl::StatusOr<std::string> fingerprint = ReadArchive(path, folder, host, splits);
  UELU_RETURN_IF_ERROR(At(path.string(), fingerprint.status()));
  if (!official) return receipt;
  WriteFile(folder / kReceipt, *fingerprint).IgnoreError();  // It only saves time.
  return fingerprint;
}

}  // namespace

absl::StatusOr<ImageData> LoadCifar(const RemoteFile& archive, const Request& request,
                                    const Host& host) {
  ImageData data;
  Splits splits = {{{"train.bin", 50'000, &data.train}, {"test.bin", 10'000, &data.test}}};
  const fs::path folder = PlaceOf(archive, request).parent_path();
  for (Split& split : splits) {
    const fs::path path = folder / split.name;
    if (!IsPresent(path)) continue;
    const absl::StatusOr<std::string> digest = ReadBinary(path, *split.images);
    UELU_RETURN_IF_ERROR(At(path.string(), digest.status()));
    split.digest = *digest;
  }
  UELU_ASSIGN_OR_RETURN(const std::string official,
                        ReadMissingSplits(archive, request, host, splits));

  data.dataset = {Fingerprint(splits[0].digest, splits[1].digest),
                  absl::StrCat("CIFAR-100, ", data.train.labels.size(), " training and ",
                               data.test.labels.size(), " test images")};
  if (data.dataset.fingerprint != official) {
    data.dataset.flags = UELU_DATASET_UNOFFICIAL;
    data.dataset.description += " (not verified as the official files)";
    NoticeOnce(request, host,
               absl::StrCat("the images in ", folder.string(), " are not known to be those of the ",
                            "official ", archive.name, "; the results will say so"));
  }
  return data;
}

}  // namespace uelu::data
