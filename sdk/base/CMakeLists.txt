uelu_add_library(uelu_base
  SOURCES digest.cpp files.cpp numbers.cpp process.cpp status.cpp suggest.cpp unicode.cpp
  PUBLIC uelu::sdk absl::status absl::statusor absl::strings absl::str_format absl::cleanup
  PRIVATE Boost::headers Boost::process OpenSSL::Crypto)
# Boost.Asio is slow to optimise, and starting a program is not worth optimising.
set_source_files_properties(process.cpp PROPERTIES COMPILE_OPTIONS -O0)
