cmake_minimum_required(VERSION 3.25)
project(uelu VERSION 1.0.0 LANGUAGES C CXX)

option(UELU_WITH_TORCH "Build the experiments, which need LibTorch" ON)
option(UELU_BUILD_TESTS "Build the tests and benchmarks" ON)
option(UELU_WARNINGS_AS_ERRORS "Fail on a compiler warning" OFF)
option(UELU_UNITY_BUILD "Compile each library's files together, which halves a clean build" ON)
option(UELU_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

include(setup/BuildRules.cmake)
include(setup/Cuda.cmake)

find_package(absl CONFIG REQUIRED)
find_package(Boost 1.86 CONFIG REQUIRED COMPONENTS filesystem json process)
find_package(hwy CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(sdk)
add_subdirectory(host)
add_subdirectory(plugins)
include(setup/Install.cmake)

if(UELU_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
