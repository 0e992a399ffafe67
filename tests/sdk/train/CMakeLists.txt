uelu_add_tests(sdk_test
  SOURCES backends/cpu/bf16_kernels_test.cpp backends/cpu/kernels_test.cpp
          backends/cpu/team_test.cpp
  LIBRARIES uelu_kernels)

if(UELU_SANITIZE)
  # It links none of our libraries, since those are built for the other sanitizers.
  add_executable(team_tsan_test
    backends/cpu/team_test.cpp "${PROJECT_SOURCE_DIR}/sdk/train/backends/cpu/team.cpp")
  set_target_properties(team_tsan_test PROPERTIES UELU_SANITIZE_THREADS ON)
  target_include_directories(team_tsan_test PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(team_tsan_test PRIVATE GTest::gtest_main)
  add_test(NAME team_tsan_test COMMAND team_tsan_test)
endif()

if(UELU_WITH_TORCH)
  find_package(Boost CONFIG REQUIRED COMPONENTS context)
  uelu_add_library(uelu_test_gpus
    SOURCES backends/cuda/emulation.cpp backends/cuda/gpus.cpp backends/cuda/mock_device.cpp
    PUBLIC uelu_train PRIVATE uelu_test_support Boost::context)
  uelu_embed_cuda(uelu_test_gpus backends/cuda/builtins.cuh kBuiltinsSource)
  target_include_directories(uelu_test_gpus INTERFACE "${PROJECT_BINARY_DIR}/embedded")
  uelu_compile_quickly(uelu_test_gpus)
  # uelu_add_mock_library(name version source) builds tests/mock_cuda/lib<name>.so.<version>.
  function(uelu_add_mock_library name version source)
    add_library(mock_${name} SHARED ${source})
    uelu_use_nvidia_headers(mock_${name})
    set_target_properties(mock_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${version}
      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/mock_cuda")
    add_dependencies(libtorch_test mock_${name})
  endfunction()
  uelu_add_mock_library(cuda 1 backends/cuda/mock_driver.cpp)
  uelu_add_mock_library(nvrtc 99 backends/cuda/mock_nvrtc.cpp)
  uelu_add_mock_library(nvrtc-builtins 99.1 backends/cuda/mock_nvrtc.cpp)
  uelu_add_tests(libtorch_test SOURCES backends/hardware_test.cpp self_check_test.cpp)
  uelu_add_tests(libtorch_test
    SOURCES backends/cpu/bf16_map_test.cpp backends/cpu/tensor_pool_test.cpp
            backends/cuda/backend_test.cpp backends/cuda/kernels_test.cpp
            backends/cuda/machine_code_test.cpp backends/cuda/precision_test.cpp diagnostics_test.cpp
            layers_test.cpp loop_test.cpp optimiser_test.cpp slots_test.cpp swap_test.cpp
    LIBRARIES uelu_test_gpus rapidcheck DEPENDS uelu_activations)
  target_compile_definitions(uelu_test_gpus PRIVATE "UELU_BUILD_COMPILER=\"${CMAKE_CXX_COMPILER}\"")
endif()
