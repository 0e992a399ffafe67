find_package(dnnl CONFIG REQUIRED GLOBAL)

# The tuned arithmetic, without LibTorch.
uelu_add_library(uelu_kernels
  SOURCES kernels/adamw.cpp kernels/arrange.cpp kernels/attention.cpp kernels/bf16_map.cpp
          kernels/cross_entropy.cpp kernels/dropout.cpp kernels/emulated_bf16_map.cpp
          kernels/float32_map.cpp kernels/layer_norm.cpp kernels/matmul.cpp kernels/pages.cpp
  PUBLIC uelu_highway
  PRIVATE DNNL::dnnl)
target_compile_options(uelu_kernels PRIVATE -fno-math-errno)

find_package(Torch REQUIRED GLOBAL)
uelu_add_library(uelu_train
  SOURCES blueprint.cpp checkpoint.cpp engine.cpp experiment.cpp inspection.cpp learner.cpp loop.cpp
          optimiser.cpp resume.cpp team.cpp tensor_pool.cpp
          layers/activation.cpp layers/attention.cpp layers/dropout.cpp layers/layer_norm.cpp
          layers/linear.cpp layers/loss.cpp layers/mlp.cpp layers/pass.cpp layers/tensor_formula.cpp
  PUBLIC uelu_base uelu_formula uelu_kernels uelu_weights ${TORCH_LIBRARIES} Threads::Threads
  PRIVATE nlohmann_json::nlohmann_json)
uelu_precompile_headers(uelu_train <ATen/core/Tensor.h>)
