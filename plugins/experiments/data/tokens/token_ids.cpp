#include "plugins/experiments/data/tokens/token_ids.hpp"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "sdk/base/status.hpp"

namespace uelu::data {

static_assert(std::endian::native == std::endian::little);

TokenIds TokenIds::Of(std::vector<std::int32_t> ids) {
  const auto owner = std::make_shared<std::vector<std::int32_t>>(std::move(ids));
  const std::shared_ptr<const char> bytes(owner, reinterpret_cast<const char*>(owner->data()));
  TokenIds result;
  result.Add(std::make_shared<Storage>(Storage{{}, bytes, sizeof(std::int32_t)}), 0,
             std::ssize(*owner));
  return result;
}

absl::StatusOr<TokenIds> TokenIds::Map(const std::filesystem::path& file, std::size_t offset,
                                       int id_bytes) {
  const auto cause = [] { return std::generic_category().message(errno); };
  const int descriptor = open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return Invalid("cannot read ", file.string(), ": ", cause());
  const absl::Cleanup closer = [descriptor] { close(descriptor); };
  struct stat status{};
  if (fstat(descriptor, &status) != 0)
    return Unavailable("cannot read ", file.string(), ": ", cause());
  const auto size = static_cast<std::size_t>(status.st_size);
  if (size <= offset) return TokenIds();

  void* address = mmap(nullptr, size, PROT_READ, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED)
    return Unavailable("cannot map ", file.string(), " into memory: ", cause());
  const std::shared_ptr<const char> bytes(static_cast<const char*>(address) + offset,
                                          [=](const char*) { munmap(address, size); });
  TokenIds result;
  result.Add(std::make_shared<Storage>(Storage{file, bytes, id_bytes}), 0,
             static_cast<std::int64_t>(size - offset) / id_bytes);
  return result;
}

void TokenIds::Add(std::shared_ptr<const Storage> storage, std::int64_t first, std::int64_t count) {
  if (count > 0) parts_.push_back({std::move(storage), first, count, size() + count});
}

TokenIds TokenIds::Slice(std::int64_t first, std::int64_t count) const {
  if (first < 0 || first + count > size()) throw std::out_of_range("there are no such token ids");
  TokenIds slice;
  for (auto part = std::ranges::upper_bound(parts_, first, {}, &Part::end); slice.size() < count;
       ++part) {
    const std::int64_t left = part->end - first - slice.size();
    slice.Add(part->storage, part->first + part->count - left,
              std::min(left, count - slice.size()));
  }
  return slice;
}

void TokenIds::Append(const TokenIds& more) {
  for (const Part& part : more.parts_) Add(part.storage, part.first, part.count);
}

template <typename Id>
void TokenIds::CopyAllTo(Id* out) const {
  for (const Part& part : parts_) {
    out = part.storage->id_bytes == 2
              ? std::copy_n(reinterpret_cast<const std::uint16_t*>(part.data()), part.count, out)
              : std::copy_n(reinterpret_cast<const std::uint32_t*>(part.data()), part.count, out);
  }
}

void TokenIds::CopyTo(std::int64_t first, std::span<std::int64_t> out) const {
  Slice(first, std::ssize(out)).CopyAllTo(out.data());
}

std::vector<std::int32_t> TokenIds::ToVector() const {
  std::vector<std::int32_t> ids(size());
  CopyAllTo(ids.data());
  return ids;
}

std::string TokenIds::PlaceOf(std::int64_t index) const {
  const Part part = Slice(index, 1).parts_.front();
  return absl::StrCat(part.storage->file.string(), ": token ", part.first + 1);
}

std::vector<std::filesystem::path> TokenIds::Files() const {
  std::vector<std::filesystem::path> files;
  files.reserve(parts_.size());
  for (const Part& part : parts_) files.push_back(part.storage->file);
  return files;
}

void TokenIds::ExpectScatteredReads() const { Advise(MADV_RANDOM); }

void TokenIds::Evict() const { Advise(MADV_DONTNEED); }

void TokenIds::Advise(int advice) const {
  for (const Part& part : parts_) {
    if (part.storage->file.empty()) continue;
    const std::size_t within_page = reinterpret_cast<std::uintptr_t>(part.data()) % getpagesize();
    madvise(const_cast<char*>(part.data()) - within_page,
            within_page + part.count * part.storage->id_bytes, advice);
  }
}

}  // namespace uelu::data
