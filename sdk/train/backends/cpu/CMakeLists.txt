find_package(dnnl CONFIG REQUIRED GLOBAL)

# The tuned arithmetic and its threads. They need no LibTorch, and so can run under the sanitizers.
uelu_add_library(uelu_kernels
  SOURCES kernels/linear_map.cpp kernels/onednn_map.cpp team.cpp
  ALONE kernels/each_target.cpp # it includes the other kernels
  PUBLIC uelu_highway Threads::Threads
  PRIVATE DNNL::dnnl)
target_compile_options(uelu_kernels PRIVATE -fno-math-errno)
