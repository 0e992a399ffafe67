file(GLOB sources CONFIGURE_DEPENDS *.cpp)
uelu_add_tests(sdk_test SOURCES ${sources} LIBRARIES uelu_search DEPENDS uelu_activations)
