#include "sdk/base/digest.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <openssl/evp.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

namespace uelu {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
}

Sha256& Sha256::Add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

absl::Status Sha256::AddFile(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  std::string part(1 << 20, '\0');
  while (stream.read(part.data(), std::ssize(part)).gcount() > 0)
    Add(std::string_view(part).substr(0, stream.gcount()));
  return stream.eof() ? absl::OkStatus() : absl::UnavailableError("cannot read " + file.string());
}

std::string Sha256::Finish() {
  std::string digest(32, '\0');
  EVP_DigestFinal_ex(context_.get(), reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return absl::BytesToHexString(digest);
}

std::string ContentDigest(const std::filesystem::path& file) {
  constexpr std::uintmax_t kMostBytes = 64 << 20;
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  std::ifstream stream(file, std::ios::binary);
  if (error || !stream) return "";
  std::string bytes(std::min(size, kMostBytes), '\0');
  stream.read(bytes.data(), std::ssize(bytes));
  if (size > kMostBytes) return Sha256().Add(bytes).Add(std::to_string(size)).Finish();
  return Sha256Of(absl::StrReplaceAll(bytes, {{"\r\n", "\n"}}));
}

std::string Md5Of(std::string_view bytes) {
  std::string digest(16, '\0');
  auto* out = reinterpret_cast<unsigned char*>(digest.data());
  return EVP_Digest(bytes.data(), bytes.size(), out, nullptr, EVP_md5(), nullptr) == 1
             ? absl::BytesToHexString(digest)
             : "";
}

}  // namespace uelu
