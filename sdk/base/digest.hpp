// Digests, in lower-case hexadecimal.
#ifndef UELU_SDK_BASE_DIGEST_HPP_
#define UELU_SDK_BASE_DIGEST_HPP_

#include <absl/status/status.h>

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace uelu {

class Sha256 {
 public:
  Sha256();
  Sha256& Add(std::string_view bytes);
  // Adds the file's bytes, without holding them all in memory.
  absl::Status AddFile(const std::filesystem::path& file);
  // Returns the digest. Call it once, after the last Add.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

inline std::string Sha256Of(std::string_view bytes) { return Sha256().Add(bytes).Finish(); }

// The SHA-256 of a user's file, with CRLF read as LF. For a file of over 64 MiB it covers only the
// size and the first 64 MiB. Empty if the file cannot be read.
std::string ContentDigest(const std::filesystem::path& file);

// For files whose only published checksum is an MD5. Empty where the system forbids MD5.
std::string Md5Of(std::string_view bytes);

}  // namespace uelu

#endif  // UELU_SDK_BASE_DIGEST_HPP_
