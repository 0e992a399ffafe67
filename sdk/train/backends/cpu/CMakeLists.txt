find_package(dnnl CONFIG REQUIRED GLOBAL)

# The tuned arithmetic and its threads. They need no LibTorch, and so can run under the sanitizers.
uelu_add_library(uelu_kernels
  SOURCES kernels/bf16_map.cpp kernels/emulated_bf16_map.cpp kernels/float32_map.cpp
          kernels/pages.cpp team.cpp
  # Highway includes each of these again for each instruction set.
  ALONE kernels/adamw.cpp kernels/arrange.cpp kernels/attention.cpp kernels/cross_entropy.cpp
        kernels/dropout.cpp kernels/layer_norm.cpp kernels/matmul.cpp
  PUBLIC uelu_highway Threads::Threads
  PRIVATE DNNL::dnnl)
target_compile_options(uelu_kernels PRIVATE -fno-math-errno)
