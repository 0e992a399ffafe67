uelu_add_library(uelu_base
  SOURCES digest.cpp files.cpp numbers.cpp status.cpp suggest.cpp unicode.cpp
  PUBLIC uelu::sdk absl::status absl::statusor absl::strings absl::str_format absl::cleanup
  PRIVATE Boost::headers OpenSSL::Crypto)
