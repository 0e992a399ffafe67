#include "plugins/experiments/data/tokens/cache.hpp"

#include <absl/strings/str_cat.h>

#include <chrono>
#include <thread>

#include "plugins/experiments/data/file_lock.hpp"
#include "plugins/experiments/data/progress.hpp"
#include "plugins/experiments/data/raw_values.hpp"
#include "plugins/experiments/data/tokens/scan.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::data {
namespace {

namespace fs = std::filesystem;

constexpr char kIdsFile[] = "ids.bin";
constexpr char kRecordFile[] = "entry.safetensors";  // a format that has a checksum

template <typename T>
weights::Array ArrayOf(weights::Type type, const std::vector<T>& values) {
  return {type, {std::ssize(values)}, std::string(RawBytesOf(values))};
}

struct MappedIds {
  TokenData data;
  std::string digest;
};

absl::StatusOr<MappedIds> MapIds(const fs::path& file, Tokenised tokenised, const Request& request,
                                 const Host& host) {
  UELU_ASSIGN_OR_RETURN(const TokenIds ids, TokenIds::Map(file, 0, tokenised.IdBytes()));
  const std::vector<std::int64_t>& counts = tokenised.counts;
  if (counts.size() != 3 || ids.size() != counts[0] + counts[1] + counts[2])
    return Invalid(file.string(), " is cut short");
  const std::int64_t vocabulary = std::ssize(tokenised.tokenizer.token_bytes);
  UELU_ASSIGN_OR_RETURN(const Scan scan, ScanIds(ids, vocabulary, request, host));
  return MappedIds{{.train = ids.Slice(0, counts[0]),
                    .validation = ids.Slice(counts[0], counts[1]),
                    .test = ids.Slice(counts[0] + counts[1], counts[2]),
                    .vocabulary = vocabulary,
                    .largest_id = scan.largest_id,
                    .tokenizer = std::move(tokenised.tokenizer)},
                   scan.digest};
}

absl::StatusOr<TokenData> ReadEntry(const fs::path& entry, const Request& request,
                                    const Host& host) {
  UELU_ASSIGN_OR_RETURN(weights::File record, weights::Read(entry / kRecordFile));
  Tokenised tokenised{
      {RawValuesIn<std::int32_t>(record.arrays["token_bytes"].bytes),
       std::move(record.metadata["tokenizer"]), std::move(record.metadata["alphabet"])},
      RawValuesIn<std::int64_t>(record.arrays["counts"].bytes)};
  UELU_ASSIGN_OR_RETURN(MappedIds mapped,
                        MapIds(entry / kIdsFile, std::move(tokenised), request, host));
  if (record.metadata["key"] != entry.filename() || record.metadata["digest"] != mapped.digest)
    return Invalid(entry.string(), " is damaged");
  return std::move(mapped.data);
}

// The record is written last, so an entry that was interrupted is never found.
absl::StatusOr<TokenData> WriteEntry(const fs::path& entry, const Tokenised& tokenised,
                                     const ScratchFile& ids, const Request& request,
                                     const Host& host) {
  const Tokenizer& tokenizer = tokenised.tokenizer;
  UELU_RETURN_IF_ERROR(ids.KeepAs(entry / kIdsFile));
  UELU_ASSIGN_OR_RETURN(MappedIds mapped, MapIds(entry / kIdsFile, tokenised, request, host));
  if (!tokenizer.json.empty())
    UELU_RETURN_IF_ERROR(WriteFile(entry / "tokenizer.json", tokenizer.json));
  const weights::File record{{{"token_bytes", ArrayOf(weights::Type::kI32, tokenizer.token_bytes)},
                              {"counts", ArrayOf(weights::Type::kI64, tokenised.counts)}},
                             {{"key", entry.filename()},
                              {"digest", mapped.digest},
                              {"tokenizer", tokenizer.json},
                              {"alphabet", tokenizer.alphabet}}};
  UELU_RETURN_IF_ERROR(weights::Write(entry / kRecordFile, record));
  return std::move(mapped.data);
}

}  // namespace

absl::StatusOr<TokenData> TokenCache::Find(const std::string& key) const {
  absl::StatusOr<TokenData> data = ReadEntry(EntryOf(key), request_, host_);
  return data.ok() || absl::IsCancelled(data.status()) ? data : NotFound(data.status().message());
}

absl::StatusOr<TokenData> TokenCache::Get(const std::string& key, const Corpus& corpus,
                                          const Encoding& encoding) const {
  if ((corpus.flags & UELU_DATASET_SYNTHETIC) != 0 || request_.data_dir.empty())
    return GetUncached(corpus, encoding);
  if (auto found = Find(key); !absl::IsNotFound(found.status())) return found;

  const fs::path entry = EntryOf(key);
  if (const absl::Status writable = ScratchFile::Create(entry).status(); !writable.ok()) {
    NoticeOnce(request_, host_,
               absl::StrCat(writable.message(), "; each run will tokenise the text for itself"));
    return GetUncached(corpus, encoding);
  }
  const auto wait = [this](bool is_first_wait) {
    if (is_first_wait)
      NoticeOnce(request_, host_, "waiting for another process, which is tokenising the text");
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    return host_.ShouldStop() ? absl::CancelledError("interrupted") : absl::OkStatus();
  };
  UELU_ASSIGN_OR_RETURN(const FileLock lock, FileLock::Take(entry / ".lock", wait));
  if (auto found = Find(key); !absl::IsNotFound(found.status())) return found;
  if (lock.is_held()) RemoveTemporaries(entry);  // otherwise they may be another process's

  UELU_ASSIGN_OR_RETURN(const auto ids, ScratchFile::Create(entry));
  UELU_ASSIGN_OR_RETURN(
      const Tokenised tokenised,
      Tokenise(corpus, encoding, static_cast<int>(request_.threads), host_, *ids));
  return WriteEntry(entry, tokenised, *ids, request_, host_);
}

absl::StatusOr<TokenData> TokenCache::GetUncached(const Corpus& corpus,
                                                  const Encoding& encoding) const {
  UELU_ASSIGN_OR_RETURN(const auto ids, ScratchFile::Create(fs::temp_directory_path()));
  UELU_ASSIGN_OR_RETURN(
      Tokenised tokenised,
      Tokenise(corpus, encoding, static_cast<int>(request_.threads), host_, *ids));
  UELU_ASSIGN_OR_RETURN(MappedIds mapped, MapIds(ids->path(), std::move(tokenised),
                                                 {.threads = request_.threads}, host_));
  return std::move(mapped.data);
}

}  // namespace uelu::data
