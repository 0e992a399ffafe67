// An HTTP server on 127.0.0.1 that says whatever a test tells it to.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_LOOPBACK_SERVER_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_LOOPBACK_SERVER_HPP_

#include <functional>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/plugins/experiments/data/certificate.hpp"

namespace uelu::testing {

class LoopbackServer {
 public:
  // From a request's head and its number, counted from 0, to the whole response.
  using Handler = std::function<std::string(const std::string& request, int number)>;

  // Clears the proxy variables, so that nothing meant for this server leaves the machine. With a
  // certificate, which must outlive it, it speaks HTTPS.
  explicit LoopbackServer(Handler handler, const Certificate* certificate = nullptr);
  ~LoopbackServer();

  const std::string& url() const { return url_; }
  std::vector<std::string> requests() const;

 private:
  void Serve();

  Handler handler_;
  const Certificate* certificate_;
  int listener_;
  std::string url_;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::thread thread_;
};

// Each of `headers` ends in "\r\n".
std::string Response(int status, std::string_view body, std::string_view headers = "");

// A good server's answer: `content`, or the range of it that the request asks for.
std::string FileResponse(const std::string& request, std::string_view content);

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_LOOPBACK_SERVER_HPP_
