#include "plugins/reporters/tensorboard/events.hpp"

#include <absl/crc/crc32c.h>

#include <array>
#include <bit>
#include <cstring>

namespace uelu::reporters {
namespace {

// A field's key is its number times 8, plus its wire type.
constexpr char kEventWallTime = 1 * 8 + 1;
constexpr char kEventStep = 2 * 8 + 0;
constexpr char kEventFileVersion = 3 * 8 + 2;
constexpr char kEventSummary = 5 * 8 + 2;
constexpr char kSummaryValue = 1 * 8 + 2;
constexpr char kValueTag = 1 * 8 + 2;
constexpr char kValueNumber = 2 * 8 + 5;

template <typename T>
std::string LittleEndian(T value) {
  static_assert(std::endian::native == std::endian::little);
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  return {bytes.begin(), bytes.end()};
}

std::string Varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string Delimited(char key, const std::string& bytes) {
  return key + Varint(bytes.size()) + bytes;
}

std::string WithChecksum(const std::string& bytes) {
  constexpr std::uint32_t kMask = 0xA282EAD8;
  const auto crc = static_cast<std::uint32_t>(absl::ComputeCrc32c(bytes));
  return bytes + LittleEndian(std::rotr(crc, 15) + kMask);
}

std::string Framed(const std::string& event) {
  return WithChecksum(LittleEndian<std::uint64_t>(event.size())) + WithChecksum(event);
}

}  // namespace

std::string VersionRecord(double wall_time) {
  return Framed(kEventWallTime + LittleEndian(wall_time) +
                Delimited(kEventFileVersion, "brain.Event:2"));
}

std::string ScalarsRecord(const Event& event) {
  std::string summary;
  for (const auto& [tag, value] : event.scalars)
    summary += Delimited(kSummaryValue, Delimited(kValueTag, tag) + kValueNumber +
                                            LittleEndian(static_cast<float>(value)));
  return Framed(kEventWallTime + LittleEndian(event.wall_time) + kEventStep + Varint(event.step) +
                Delimited(kEventSummary, summary));
}

std::optional<std::string_view> TakeRecord(std::string_view& bytes) {
  std::uint64_t length = 0;
  constexpr std::size_t kFrame = sizeof(length) + 2 * sizeof(std::uint32_t);  // with two checksums
  if (bytes.size() < kFrame) return std::nullopt;
  std::memcpy(&length, bytes.data(), sizeof(length));
  if (length > bytes.size() - kFrame) return std::nullopt;
  const std::string_view record = bytes.substr(0, kFrame + length);
  bytes.remove_prefix(record.size());
  return record;
}

}  // namespace uelu::reporters
