uelu_add_library(uelu_test_support
  SOURCES places.cpp recording_host.cpp
  PUBLIC uelu_base GTest::gmock
  PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(uelu_test_support PRIVATE
  "UELU_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"" "UELU_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
uelu_use_precompiled_headers(uelu_test_support test_headers)

find_package(LibArchive REQUIRED)
uelu_add_library(uelu_test_archives SOURCES archives.cpp PRIVATE LibArchive::LibArchive)
