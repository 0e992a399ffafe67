file(GLOB sources CONFIGURE_DEPENDS *.cpp)
uelu_add_library(uelu_statistics
  SOURCES ${sources} PUBLIC uelu::sdk PRIVATE absl::strings Boost::headers)
uelu_compile_quickly(uelu_statistics)
