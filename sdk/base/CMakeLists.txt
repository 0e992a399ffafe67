find_package(ICU REQUIRED COMPONENTS uc)

uelu_add_library(uelu_base
  SOURCES csv.cpp digest.cpp files.cpp installation.cpp numbers.cpp status.cpp suggest.cpp
    text_cursor.cpp unicode.cpp
  ALONE process.cpp
  PUBLIC uelu::sdk absl::status absl::statusor absl::strings absl::str_format absl::cleanup
  PRIVATE Boost::headers Boost::filesystem Boost::process ICU::uc OpenSSL::Crypto)
target_compile_definitions(uelu_base PRIVATE "UELU_VERSION=\"${PROJECT_VERSION}\"")
# Boost.Asio is slow to optimise, and starting a program is not worth optimising.
# pidfd_open needs Linux 5.3, which many clusters lack.
set_source_files_properties(process.cpp PROPERTIES COMPILE_OPTIONS -O0
  COMPILE_DEFINITIONS BOOST_PROCESS_V2_DISABLE_PIDFD_OPEN)
