add_subdirectory(backends/cpu)
if(NOT UELU_WITH_TORCH)
  return()
endif()

include(../cmake/UeluLibTorch.cmake)
uelu_find_libtorch()
uelu_add_library(uelu_train
  SOURCES backend.cpp blueprint.cpp checkpoint.cpp diagnostics.cpp experiment.cpp flat_learner.cpp
          flop_counter.cpp formula_watch.cpp histogram.cpp layer_learner.cpp learner.cpp
          loop.cpp origin.cpp parameter_rows.cpp resume.cpp self_check.cpp
          layers/activation.cpp layers/attention.cpp layers/linear.cpp layers/mlp.cpp
          backends/choice.cpp backends/differentiable.cpp backends/fused.cpp
          backends/cpu/activation.cpp backends/cpu/backend.cpp backends/cpu/norm.cpp
          backends/cpu/operations.cpp backends/cpu/tensor_pool.cpp
          backends/cuda/activation.cpp backends/cuda/backend.cpp backends/cuda/gpu.cpp
          backends/cuda/layer_kernels.cpp backends/cuda/mlp.cpp backends/cuda/mlp_kernels.cpp
          backends/cuda/nvidia.cpp backends/cuda/nvrtc.cpp backends/cuda/operations.cpp
          backends/cuda/partial_sums.cpp backends/cuda/replayer.cpp backends/cuda/step_values.cpp
          backends/reference/backend.cpp backends/reference/operations.cpp
          backends/reference/tensor_formula.cpp
  PUBLIC uelu_base uelu_formula_text uelu_kernels uelu_weights torch ${CMAKE_DL_LIBS})

# Apart, since LibTorch's modules take long to compile.
uelu_add_library(uelu_modules SOURCES module_learner.cpp PUBLIC uelu_train)
target_include_directories(uelu_modules PUBLIC include)

configure_file(../cmake/UeluToolkit.cmake.in "${PROJECT_BINARY_DIR}/lib/cmake/uelu/UeluToolkit.cmake" @ONLY)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/uelu")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/share/uelu/toolkit" SYMBOLIC)
install(DIRECTORY include/ DESTINATION share/uelu/toolkit)
