#include "tests/plugins/experiments/data/loopback_server.hpp"

#include <absl/strings/str_cat.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace uelu::testing {

LoopbackServer::LoopbackServer(Handler handler)
    : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  for (const char* variable : {"http_proxy", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY"}) {
    unsetenv(variable);
  }
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_, generic, size) != 0 || listen(listener_, 16) != 0 ||
      getsockname(listener_, generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  url_ = absl::StrCat("http://127.0.0.1:", ntohs(address.sin_port), "/");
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
    std::string request;
    for (char byte = 0; !request.ends_with("\r\n\r\n") && read(client, &byte, 1) == 1;) {
      request += byte;
    }
    {
      const std::lock_guard lock(mutex_);
      requests_.push_back(request);
    }
    const std::string response = handler_(request, number);
    send(client, response.data(), response.size(), MSG_NOSIGNAL);
    close(client);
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
