set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/abi")

uelu_add_plugin(plain_c plain_c.c layout.c)
uelu_add_plugin(faulty faulty.c)
uelu_add_plugin(resized resized.c)
set_target_properties(plain_c faulty resized PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(plain_c PRIVATE -pedantic-errors)

add_library(frozen_v1 MODULE v1/plugin.cpp)
target_include_directories(frozen_v1 SYSTEM PRIVATE v1)
target_compile_options(frozen_v1 PRIVATE -O0)
set_target_properties(frozen_v1 PROPERTIES PREFIX "")

add_library(no_entry MODULE layout.c)
target_link_libraries(no_entry PRIVATE uelu::sdk)
set_target_properties(no_entry PROPERTIES PREFIX "")

uelu_add_tests(e2e_test SOURCES abi_test.cpp growth_test.cpp
  DEPENDS toy_installation plain_c faulty resized frozen_v1 no_entry)
