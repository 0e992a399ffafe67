// Digests, in lower-case hexadecimal.
#ifndef UELU_SDK_BASE_DIGEST_HPP_
#define UELU_SDK_BASE_DIGEST_HPP_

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
  // Call it once, last.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

inline std::string Sha256Of(std::string_view bytes) { return Sha256().Add(bytes).Finish(); }

// Of a user's file, whatever its line ends. One of over 64 MiB is known by its size and its start.
// Empty if it cannot be read.
std::string ContentDigest(const std::filesystem::path& file);

// For files of which nothing better is published. Empty where the system forbids MD5.
std::string Md5Of(std::string_view bytes);

}  // namespace uelu

#endif  // UELU_SDK_BASE_DIGEST_HPP_
