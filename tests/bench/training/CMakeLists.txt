find_package(tomlplusplus CONFIG REQUIRED)

uelu_add_benchmark(step_worker SOURCES step_worker.cpp
  LIBRARIES uelu_models uelu_modules uelu_test_support tomlplusplus::tomlplusplus)
add_dependencies(step_worker uelu_activations)
uelu_add_benchmark(peak SOURCES peak.cpp LIBRARIES uelu_kernels)
uelu_add_benchmark(matmul_bench SOURCES matmul_bench.cpp LIBRARIES uelu_train DNNL::dnnl)

add_test(NAME race_test COMMAND sh -c
  [[test -n "$UELU_TEST_PYTHON" || { echo UELU_TEST_PYTHON is not set; exit 77; }; "$UELU_TEST_PYTHON" -B "$0"]]
  "${CMAKE_CURRENT_SOURCE_DIR}/race_test.py")
set_tests_properties(race_test PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
