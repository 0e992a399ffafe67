find_package(LibArchive REQUIRED)

uelu_add_library(uelu_archive
  SOURCES reader.cpp
  PUBLIC uelu_base
  PRIVATE LibArchive::LibArchive)
uelu_compile_quickly(uelu_archive)
