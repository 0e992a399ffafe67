uelu_add_benchmark(activation_bench
  SOURCES activation_bench.cpp LIBRARIES uelu_formula uelu_highway uelu_test_support)
add_dependencies(activation_bench uelu_activations)
uelu_add_benchmark(data_bench
  SOURCES data_bench.cpp LIBRARIES uelu_data uelu_test_support uelu_weights)
if(UELU_WITH_TORCH)
  add_subdirectory(training)
endif()
