#include "tests/plugins/experiments/data/certificate.hpp"

#include <absl/strings/str_format.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace uelu::testing {

Certificate::Certificate() : server(SSL_CTX_new(TLS_server_method()), SSL_CTX_free) {
  const std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
                                      EVP_PKEY_free);
  const std::shared_ptr<X509> x509(X509_new(), X509_free);
  const std::shared_ptr<X509_NAME> name(X509_NAME_new(), X509_NAME_free);
  const std::shared_ptr<X509_EXTENSION> address(
      X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1"),
      X509_EXTENSION_free);
  X509_NAME_add_entry_by_txt(name.get(), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>("loopback"), -1, -1, 0);
  X509_set_version(x509.get(), X509_VERSION_3);
  X509_set_subject_name(x509.get(), name.get());
  X509_set_issuer_name(x509.get(), name.get());
  X509_gmtime_adj(X509_getm_notBefore(x509.get()), -3600);
  X509_gmtime_adj(X509_getm_notAfter(x509.get()), 3600);
  X509_add_ext(x509.get(), address.get(), -1);
  X509_set_pubkey(x509.get(), key.get());
  X509_sign(x509.get(), key.get(), EVP_sha256());
  SSL_CTX_use_certificate(server.get(), x509.get());
  SSL_CTX_use_PrivateKey(server.get(), key.get());

  const std::shared_ptr<BIO> text(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_X509(text.get(), x509.get());
  pem.resize(BIO_ctrl_pending(text.get()));
  BIO_read(text.get(), pem.data(), static_cast<int>(pem.size()));
  hashed_name = absl::StrFormat("%08x.0", X509_subject_name_hash(x509.get()));
}

}  // namespace uelu::testing
