# Highway, compiled for AVX-512 with and without bf16, AVX2 and the baseline only: the other x86
# targets would add compile time and no speed. Arm gets NEON, since the kernels keep arrays of
# vectors, which SVE's cannot be.
add_library(uelu_highway INTERFACE)
target_link_libraries(uelu_highway INTERFACE hwy::hwy)
target_compile_definitions(uelu_highway INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_DL|HWY_SSE4|HWY_SSSE3|HWY_ALL_SVE)")

uelu_add_library(uelu_formula
  SOURCES audit.cpp blame.cpp calls.cpp check.cpp derivative.cpp graph.cpp identity.cpp kernel.cpp
          operations.cpp parameters.cpp parse.cpp program.cpp sampler.cpp threaded.cpp timing.cpp
  ALONE interpreter.cpp # Highway includes it again for each instruction set
  PUBLIC uelu_base
  PRIVATE uelu_highway Threads::Threads)

# A formula as text for other programs.
uelu_add_library(uelu_formula_text
  SOURCES cuda_source.cpp json.cpp latex_source.cpp learned.cpp pytorch_source.cpp
  PUBLIC uelu_formula nlohmann_json::nlohmann_json)
uelu_compile_quickly(uelu_formula_text)
