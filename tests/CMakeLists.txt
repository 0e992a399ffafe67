find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")

uelu_add_precompiled_headers(test_headers
  HEADERS <absl/status/statusor.h> <absl/strings/str_cat.h> <algorithm> <cmath> <filesystem>
          <fstream> <gmock/gmock.h> <map> <set>
  LIBRARIES GTest::gmock absl::statusor)

# uelu_add_test(name SOURCES ... [LIBRARIES ...] [DEPENDS targets...])
# One Google Test program. Unoptimised, since test code takes longer to compile than to run.
function(uelu_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;DEPENDS")
  add_executable(${name} ${arg_SOURCES})
  uelu_use_precompiled_headers(${name} test_headers)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} uelu_test_support GTest::gmock_main)
  if(arg_DEPENDS)
    add_dependencies(${name} ${arg_DEPENDS})
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200)
endfunction()

# uelu_add_benchmark(name SOURCES ... [LIBRARIES ...]); built only when asked for by name.
function(uelu_add_benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} EXCLUDE_FROM_ALL ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} benchmark::benchmark)
endfunction()

add_subdirectory(support)
add_subdirectory(sdk/abi)
add_subdirectory(sdk/base)
add_subdirectory(sdk/formula)
add_subdirectory(sdk/statistics)
add_subdirectory(sdk/train)
add_subdirectory(sdk/weights)
add_subdirectory(setup)
add_subdirectory(host)
add_subdirectory(plugins/activations)
add_subdirectory(plugins/experiments/data)
add_subdirectory(plugins/reporters)
add_subdirectory(e2e)
add_subdirectory(bench)
if(UELU_WITH_TORCH)
  add_subdirectory(plugins/experiments)
endif()
