add_subdirectory(backends/cpu)
if(NOT UELU_WITH_TORCH)
  return()
endif()

find_package(Torch REQUIRED GLOBAL)
uelu_add_library(uelu_train
  SOURCES blueprint.cpp checkpoint.cpp diagnostics.cpp experiment.cpp flop_counter.cpp formula_watch.cpp
          histogram.cpp
          layer_learner.cpp loop.cpp origin.cpp parameter_rows.cpp resume.cpp
          layers/activation.cpp layers/attention.cpp layers/linear.cpp layers/mlp.cpp
          backends/choice.cpp backends/differentiable.cpp
          backends/cpu/activation.cpp backends/cpu/backend.cpp backends/cpu/operations.cpp
          backends/cpu/tensor_pool.cpp
          backends/reference/backend.cpp backends/reference/operations.cpp
          backends/reference/tensor_formula.cpp
  PUBLIC uelu_base uelu_formula uelu_kernels uelu_weights ${TORCH_LIBRARIES}
  PRIVATE nlohmann_json::nlohmann_json)
