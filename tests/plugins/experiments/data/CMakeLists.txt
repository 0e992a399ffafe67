find_package(Parquet CONFIG REQUIRED)

uelu_add_tests(plugins_test
  SOURCES bpe_test.cpp certificate.cpp download_test.cpp image_folder_test.cpp images_test.cpp
    loopback_server.cpp
    parquet_writer.cpp read_tokenizer_test.cpp tokens_test.cpp
  LIBRARIES uelu_data uelu_test_archives nlohmann_json::nlohmann_json Parquet::parquet_shared
    OpenSSL::SSL PkgConfig::Images Threads::Threads)
