// A self-signed certificate for 127.0.0.1, made anew for each test.
#ifndef UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_CERTIFICATE_HPP_
#define UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_CERTIFICATE_HPP_

#include <openssl/types.h>

#include <memory>
#include <string>

namespace uelu::testing {

struct Certificate {
  Certificate();

  std::shared_ptr<SSL_CTX> server;
  std::string pem;
  std::string hashed_name;  // under which OpenSSL looks for it in a folder
};

}  // namespace uelu::testing

#endif  // UELU_TESTS_PLUGINS_EXPERIMENTS_DATA_CERTIFICATE_HPP_
