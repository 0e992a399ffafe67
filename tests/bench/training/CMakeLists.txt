uelu_add_benchmark(step_worker SOURCES step_worker.cpp LIBRARIES uelu_models uelu_modules uelu_test_support)
add_dependencies(step_worker uelu_activations)
uelu_add_benchmark(peak SOURCES peak.cpp LIBRARIES uelu_kernels)
uelu_add_benchmark(matmul_bench SOURCES matmul_bench.cpp LIBRARIES uelu_train DNNL::dnnl)
