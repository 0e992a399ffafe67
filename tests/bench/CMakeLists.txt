find_package(OpenCV 5 REQUIRED COMPONENTS core imgcodecs)

uelu_add_benchmark(data_bench
  SOURCES data_bench.cpp LIBRARIES uelu_data uelu_test_support uelu_weights)
uelu_add_benchmark(evolution_bench
  SOURCES evolution_bench.cpp LIBRARIES uelu_search uelu_test_support)
add_dependencies(evolution_bench uelu_activations)
uelu_add_benchmark(image_bench
  SOURCES image_bench.cpp LIBRARIES uelu_data uelu_test_support opencv_core opencv_imgcodecs)
uelu_add_benchmark(report_bench
  SOURCES report_bench.cpp LIBRARIES uelu_made_up_study uelu_test_support)
add_dependencies(report_bench paper_plugin html_plugin)
uelu_add_benchmark(scale_bench SOURCES scale_bench.cpp LIBRARIES uelu_formula uelu_test_support)
add_dependencies(scale_bench uelu_activations)
uelu_add_benchmark(search_bench SOURCES search_bench.cpp LIBRARIES uelu_host uelu_test_support)
add_dependencies(search_bench uelu-host planted uelu_activations paper_plugin html_plugin)
uelu_add_benchmark(tokenizer_bench SOURCES tokenizer_bench.cpp LIBRARIES uelu_data)
if(UELU_WITH_TORCH)
  uelu_add_benchmark(study_bench SOURCES study_bench.cpp LIBRARIES uelu_host uelu_test_support)
  add_dependencies(study_bench toy_installation uelu_plugins)
  uelu_add_benchmark(token_files_bench SOURCES token_files_bench.cpp LIBRARIES uelu_test_support)
  add_dependencies(token_files_bench uelu-host uelu_plugins)
  add_subdirectory(training)
endif()
