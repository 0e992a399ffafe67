#include "plugins/experiments/data/download/transfer.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <curl/curl.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <system_error>

#include "sdk/base/status.hpp"

namespace uelu::data {
namespace {

constexpr long kConnectSeconds = 15;
constexpr long kStalledSeconds = 60;
constexpr long kMaxRedirects = 10;

struct Sink {
  const std::filesystem::path& path;
  const std::int64_t total;
  const Progress& progress;
  std::ofstream file{};
  std::int64_t done = 0;
  absl::Status status{};  // why a callback ended the transfer

  absl::Status CannotWrite() const {
    return Unavailable("cannot write ", path.string(), ": ",
                       std::generic_category().message(errno));
  }
};

std::size_t Receive(char* data, std::size_t /*one*/, std::size_t size, void* context) {
  Sink& sink = *static_cast<Sink*>(context);
  const auto count = static_cast<std::int64_t>(size);
  if (count > sink.total - sink.done) {
    sink.status = absl::DataLossError("the server sent more bytes than the file has");
  } else if (!sink.file.write(data, count).flush()) {
    sink.status = sink.CannotWrite();
  } else {
    sink.done += count;
  }
  return sink.status.ok() ? size : 0;
}

int Tick(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  Sink& sink = *static_cast<Sink*>(context);
  sink.status.Update(sink.progress(sink.done, sink.total));
  return sink.status.ok() ? 0 : 1;
}

// For the server and for an HTTPS proxy. A later variable wins over an earlier one.
void TrustCertificates(CURL* curl) {
  for (const std::string_view variable :
       {"REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    const char* place = std::getenv(std::string(variable).c_str());
    if (place == nullptr || *place == '\0') continue;
    std::error_code ignored;
    const bool folder = variable == "SSL_CERT_DIR" || std::filesystem::is_directory(place, ignored);
    curl_easy_setopt(curl, folder ? CURLOPT_CAPATH : CURLOPT_CAINFO, place);
    curl_easy_setopt(curl, folder ? CURLOPT_PROXY_CAPATH : CURLOPT_PROXY_CAINFO, place);
  }
}

// libcurl reads the proxy variables by itself.
void Configure(CURL* curl, const Address& address, Sink& sink) {
  curl_easy_setopt(curl, CURLOPT_URL, address.url.c_str());
  if (!address.token.empty()) {
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, address.token.c_str());
  }
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "uelu");
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
  curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, kMaxRedirects);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(sink.done));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, Receive);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &sink);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, Tick);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &sink);
  TrustCertificates(curl);
}

// Hugging Face sends `RateLimit: "resolvers";r=0;t=120` with every answer: the requests that
// remain, and the seconds until there are more.
std::chrono::seconds AskedWait(CURL* curl) {
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &seconds);
  long response = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response);
  curl_header* header = nullptr;
  if (seconds <= 0 && response == 429 &&
      curl_easy_header(curl, "RateLimit", 0, CURLH_HEADER, -1, &header) == CURLHE_OK) {
    for (std::string_view part : absl::StrSplit(header->value, absl::ByAnyChar(";, "))) {
      if (std::uint32_t reset = 0;
          absl::ConsumePrefix(&part, "t=") && absl::SimpleAtoi(part, &reset))
        seconds = reset;
    }
  }
  return std::chrono::seconds(seconds);
}

absl::StatusCode Classify(CURL* curl, CURLcode code) {
  using enum absl::StatusCode;
  long response = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response);
  switch (code) {
    case CURLE_HTTP_RETURNED_ERROR:
      if (response == 416) return kDataLoss;
      return response >= 500 || response == 408 || response == 429 ? kAborted : kNotFound;
    case CURLE_RANGE_ERROR:
    case CURLE_BAD_DOWNLOAD_RESUME:
      return kDataLoss;
    case CURLE_OPERATION_TIMEDOUT:
      return response == 0 ? kNotFound : kAborted;
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return kAborted;
    default:
      return kNotFound;
  }
}

}  // namespace

TransferOutcome Transfer(const Address& address, const std::filesystem::path& partial,
                         std::int64_t total, const Progress& progress) {
  Sink sink{partial, total, progress};
  sink.file.open(partial, std::ios::binary | std::ios::app | std::ios::ate);
  if (!sink.file) return {sink.CannotWrite()};
  sink.done = sink.file.tellp();
  if (sink.done >= total) return {};

  std::array<char, CURL_ERROR_SIZE> detail{};
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  if (!curl) return {absl::InternalError("libcurl cannot start")};
  curl_easy_setopt(curl.get(), CURLOPT_ERRORBUFFER, detail.data());
  Configure(curl.get(), address, sink);
  const CURLcode code = curl_easy_perform(curl.get());
  if (!sink.status.ok() || code == CURLE_OK) return {sink.status};
  std::string cause = detail[0] == '\0' ? curl_easy_strerror(code) : detail.data();
  if (code == CURLE_PEER_FAILED_VERIFICATION)
    cause += "; SSL_CERT_FILE can name the certificates to trust";
  if (!address.token.empty() && cause.ends_with("401")) cause += "; HF_TOKEN may be out of date";
  return {{Classify(curl.get(), code), cause}, AskedWait(curl.get())};
}

}  // namespace uelu::data
