uelu_add_test(experiments_test SOURCES golden_test.cpp
  LIBRARIES uelu_study nlohmann_json::nlohmann_json DEPENDS uelu_activations experiments_plugin)
