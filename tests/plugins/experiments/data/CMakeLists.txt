find_package(Parquet CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
uelu_add_tests(plugins_test
  SOURCES ${sources}
  LIBRARIES uelu_data uelu_test_archives nlohmann_json::nlohmann_json Parquet::parquet_shared
    OpenSSL::SSL Threads::Threads)
