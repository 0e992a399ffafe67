uelu_add_tests(libtorch_test SOURCES golden_test.cpp models_test.cpp plugin_test.cpp tasks_test.cpp
  LIBRARIES uelu_models nlohmann_json::nlohmann_json DEPENDS uelu_activations experiments_plugin)
