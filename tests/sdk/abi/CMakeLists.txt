set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/abi")

uelu_add_plugin(plain_c plain_c.c layout.c)
uelu_add_plugin(faulty faulty.c)
uelu_add_plugin(resized resized.c)
set_target_properties(plain_c faulty resized PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(plain_c PRIVATE -pedantic-errors)

uelu_add_plugin(wrapped wrapped.cpp)
target_compile_options(wrapped PRIVATE -O0)

add_library(no_entry MODULE layout.c)
target_link_libraries(no_entry PRIVATE uelu::sdk)
set_target_properties(no_entry PROPERTIES PREFIX "")

uelu_add_tests(e2e_test SOURCES abi_test.cpp growth_test.cpp
  DEPENDS toy_installation plain_c faulty resized wrapped no_entry)
