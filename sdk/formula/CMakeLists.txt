# Highway, compiled for AVX-512 with and without bf16, AVX2 and the baseline only: the other x86
# targets would add compile time and no speed. Arm gets NEON, since the kernels keep arrays of
# vectors, which SVE's cannot be.
add_library(uelu_highway INTERFACE)
target_link_libraries(uelu_highway INTERFACE hwy::hwy)
target_compile_definitions(uelu_highway INTERFACE
  "HWY_DISABLED_TARGETS=(HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_DL|HWY_SSE4|HWY_SSSE3|HWY_ALL_SVE)")

uelu_add_library(uelu_formula
  SOURCES graph/check.cpp graph/derivative.cpp graph/graph.cpp graph/identity.cpp
          graph/operations.cpp graph/parameters.cpp graph/range.cpp graph/rewriter.cpp
          graph/roles.cpp graph/simplify.cpp
          text/calls.cpp text/conditions.cpp text/libraries.cpp text/line.cpp text/notation.cpp
          text/parse.cpp text/scanner.cpp text/writer.cpp
          emit/kernel.cpp emit/program.cpp emit/threaded.cpp
          inspect/audit.cpp inspect/blame.cpp inspect/cost.cpp inspect/sampler.cpp inspect/timing.cpp
          scale/agreement.cpp scale/curve.cpp scale/fingerprint.cpp scale/flaws.cpp scale/gains.cpp
          scale/nearest.cpp scale/points.cpp scale/shape.cpp scale/units.cpp
  ALONE emit/interpreter.cpp # Highway includes it again for each instruction set
  PUBLIC uelu_base
  PRIVATE uelu_highway Boost::headers Threads::Threads)

# A formula as text for other programs.
uelu_add_library(uelu_formula_text
  SOURCES emit/cuda_source.cpp emit/pytorch_graph.cpp emit/pytorch_source.cpp
          text/json.cpp text/latex_source.cpp text/learned.cpp
  PUBLIC uelu_formula nlohmann_json::nlohmann_json)
uelu_embed_cuda(uelu_formula_text emit/cuda/activation.cu kActivationSource)
uelu_embed_text(uelu_formula_text emit/pytorch_template.py uelu::formula kPyTorchTemplate)
uelu_compile_quickly(uelu_formula_text)
