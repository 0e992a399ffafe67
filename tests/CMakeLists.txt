find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
find_package(benchmark CONFIG REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
set(CMAKE_INSTALL_RPATH "$ORIGIN/../../lib")

uelu_add_precompiled_headers(test_headers
  HEADERS <absl/status/statusor.h> <absl/strings/str_cat.h> <algorithm> <cmath> <filesystem>
          <fstream> <gmock/gmock.h> <map> <set>
  LIBRARIES GTest::gmock absl::statusor)

# Tests share a few programs, since each one instantiates Google Mock's templates anew. They are
# unoptimised, since test code takes longer to compile than to run.
include(GoogleTest)
foreach(program sdk_test host_test plugins_test e2e_test libtorch_test)
  if(program STREQUAL "libtorch_test" AND NOT UELU_WITH_TORCH)
    continue()
  endif()
  add_executable(${program})
  uelu_use_precompiled_headers(${program} test_headers)
  target_link_libraries(${program} PRIVATE uelu_test_support GTest::gmock_main)
  gtest_discover_tests(${program} TEST_PREFIX ${program}. NO_PRETTY_VALUES
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 120
    PROPERTIES TIMEOUT 1200 ENVIRONMENT "RC_PARAMS=seed=1 max_success=1500")
endforeach()

# uelu_add_tests(program SOURCES ... [LIBRARIES ...] [DEPENDS targets...]) adds to one of those.
function(uelu_add_tests program)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES;DEPENDS")
  target_sources(${program} PRIVATE ${arg_SOURCES})
  target_link_libraries(${program} PRIVATE ${arg_LIBRARIES})
  if(arg_DEPENDS)
    add_dependencies(${program} ${arg_DEPENDS})
  endif()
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
add_subdirectory(sdk/huggingface)
add_subdirectory(sdk/search)
add_subdirectory(sdk/statistics)
add_subdirectory(sdk/train)
add_subdirectory(sdk/weights)
add_subdirectory(setup)
add_subdirectory(host)
add_subdirectory(plugins/activations)
add_subdirectory(plugins/experiments/data)
add_subdirectory(plugins/experiments/script)
add_subdirectory(plugins/reporters)
add_subdirectory(e2e)
add_subdirectory(bench)
add_subdirectory(gpu)
if(UELU_WITH_TORCH)
  add_subdirectory(plugins/experiments)
endif()
