file(GLOB sources CONFIGURE_DEPENDS *.cpp)
uelu_add_library(uelu_search SOURCES ${sources} PUBLIC uelu_formula PRIVATE uelu_statistics)
