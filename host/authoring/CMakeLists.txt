target_sources(uelu_host PRIVATE bench_command.cpp new_command.cpp timing.cpp validate_command.cpp)
target_link_libraries(uelu_host PRIVATE uelu_highway)
set_source_files_properties(new_command.cpp TARGET_DIRECTORY uelu_host PROPERTIES
  COMPILE_DEFINITIONS "UELU_BUILD_COMPILER=\"${CMAKE_CXX_COMPILER}\"")
