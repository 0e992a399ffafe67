#include "tests/plugins/experiments/data/loopback_server.hpp"

#include <absl/strings/str_cat.h>
#include <netinet/in.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>

namespace uelu::testing {

LoopbackServer::LoopbackServer(Handler handler, const Certificate* certificate)
    : handler_(std::move(handler)),
      certificate_(certificate),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  for (const char* variable : {"http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
                               "no_proxy", "NO_PROXY"}) {
    unsetenv(variable);
  }
  std::signal(SIGPIPE, SIG_IGN);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 16) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  url_ = absl::StrCat(certificate == nullptr ? "http" : "https",
                      "://127.0.0.1:", ntohs(address.sin_port), "/");
  thread_ = std::thread(&LoopbackServer::Serve, this);
}

LoopbackServer::~LoopbackServer() {
  shutdown(listener_, SHUT_RDWR);
  thread_.join();
  close(listener_);
}

std::vector<std::string> LoopbackServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void LoopbackServer::Serve() {
  for (int number = 0;; ++number) {
    const int client = accept(listener_, nullptr, nullptr);
    if (client < 0) return;
    BIO* plain = BIO_new_socket(client, BIO_CLOSE);
    const std::unique_ptr<BIO, void (*)(BIO*)> stream(
        certificate_ == nullptr ? plain
                                : BIO_push(BIO_new_ssl(certificate_->server.get(), 0), plain),
        BIO_free_all);
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && BIO_read(stream.get(), &byte, 1) == 1;)
      request += byte;
    if (request.empty()) continue;  // the client did not trust the certificate

    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
    }
    const std::string response = handler_(request, number);
    BIO_write(stream.get(), response.data(), static_cast<int>(response.size()));
  }
}

std::string Response(int status, std::string_view body, std::string_view headers) {
  return absl::StrCat("HTTP/1.1 ", status,
                      " Reason\r\nConnection: close\r\nContent-Length: ", body.size(), "\r\n",
                      headers, "\r\n", body);
}

std::string FileResponse(const std::string& request, std::string_view content) {
  constexpr std::string_view kRange = "Range: bytes=";
  const std::size_t range = request.find(kRange);
  if (range == std::string::npos) return Response(200, content);
  const std::size_t first = std::stoul(request.substr(range + kRange.size()));
  return Response(206, content.substr(first),
                  absl::StrCat("Content-Range: bytes ", first, "-", content.size() - 1, "/",
                               content.size(), "\r\n"));
}

}  // namespace uelu::testing
