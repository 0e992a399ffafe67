uelu_add_library(uelu_test_support
  SOURCES places.cpp recording_host.cpp
  PUBLIC uelu_base GTest::gmock
  PRIVATE ${CMAKE_DL_LIBS})
set_source_files_properties(places.cpp PROPERTIES COMPILE_DEFINITIONS
  "UELU_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";UELU_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

find_package(LibArchive REQUIRED)
uelu_add_library(uelu_test_archives SOURCES archives.cpp PRIVATE LibArchive::LibArchive)
