#include "plugins/experiments/data/token_cache.hpp"

#include <array>
#include <cstring>
#include <utility>

#include "sdk/base/files.hpp"
#include "sdk/base/status.hpp"
#include "sdk/weights/weights.hpp"

namespace uelu::data {
namespace {

constexpr char kFileName[] = "tokens.safetensors";  // a format that has a checksum
constexpr std::array kArrays = {
    std::pair{"train", &TokenData::train}, std::pair{"validation", &TokenData::validation},
    std::pair{"test", &TokenData::test}, std::pair{"token_bytes", &TokenData::token_bytes}};

}  // namespace

std::optional<TokenData> ReadCachedTokens(const std::filesystem::path& entry) {
  absl::StatusOr<weights::File> file = weights::Read(entry / kFileName);
  if (!file.ok() || file->metadata["key"] != entry.filename()) return std::nullopt;
  TokenData data;
  for (const auto& [name, member] : kArrays) {
    const auto array = file->arrays.extract(name);
    if (!array || array.mapped().type != weights::Type::kI32) return std::nullopt;
    const std::string& bytes = array.mapped().bytes;
    (data.*member).resize(bytes.size() / sizeof(std::int32_t));
    if (!bytes.empty()) std::memcpy((data.*member).data(), bytes.data(), bytes.size());
  }
  data.tokenizer_json = std::move(file->metadata["tokenizer"]);
  return data;
}

absl::Status WriteCachedTokens(const std::filesystem::path& entry, const TokenData& data) {
  UELU_RETURN_IF_ERROR(WriteFile(entry / "tokenizer.json", data.tokenizer_json));
  weights::File file;
  file.metadata = {{"key", entry.filename()}, {"tokenizer", data.tokenizer_json}};
  for (const auto& [name, member] : kArrays) {
    const std::vector<std::int32_t>& values = data.*member;
    file.arrays[name] = {
        weights::Type::kI32,
        {std::ssize(values)},
        {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(std::int32_t)}};
  }
  return weights::Write(entry / kFileName, file);
}

}  // namespace uelu::data
