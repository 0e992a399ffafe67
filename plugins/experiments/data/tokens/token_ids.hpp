// A sequence of token ids, which may lie in several files and be too long for memory.
#ifndef UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_IDS_HPP_
#define UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_IDS_HPP_

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace uelu::data {

// A view: copies and slices share the ids, which never change. Any thread may read them.
class TokenIds {
 public:
  static TokenIds Of(std::vector<std::int32_t> ids);
  // Maps the file from `offset` to its end, as little-endian ids of 2 or 4 bytes. The system reads
  // the pages that are used, and shares them among processes.
  static absl::StatusOr<TokenIds> Map(const std::filesystem::path& file, std::size_t offset,
                                      int id_bytes);

  std::int64_t size() const { return parts_.empty() ? 0 : parts_.back().end; }
  TokenIds Slice(std::int64_t first, std::int64_t count) const;
  void Append(const TokenIds& more);

  // Fills `out` with the ids from `first` on.
  void CopyTo(std::int64_t first, std::span<std::int64_t> out) const;
  std::vector<std::int32_t> ToVector() const;

  // For messages: the file that has this id, and its place there.
  std::string PlaceOf(std::int64_t index) const;
  std::vector<std::filesystem::path> Files() const;

  // Tells the system not to read ahead in the files.
  void ExpectScatteredReads() const;
  // Takes the pages of these ids out of the process's resident memory. They can still be read.
  void Evict() const;

 private:
  struct Storage {
    std::filesystem::path file;  // empty if the ids are in memory
    std::shared_ptr<const char> ids;
    int id_bytes;
  };
  struct Part {
    std::shared_ptr<const Storage> storage;
    std::int64_t first;  // within the storage
    std::int64_t count;
    std::int64_t end;  // within the sequence

    const char* data() const { return storage->ids.get() + first * storage->id_bytes; }
  };

  void Add(std::shared_ptr<const Storage> storage, std::int64_t first, std::int64_t count);
  template <typename Id>
  void CopyAllTo(Id* out) const;
  void Advise(int advice) const;

  std::vector<Part> parts_;
};

}  // namespace uelu::data

#endif  // UELU_PLUGINS_EXPERIMENTS_DATA_TOKENS_TOKEN_IDS_HPP_
