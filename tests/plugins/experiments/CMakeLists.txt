uelu_add_tests(libtorch_test
  SOURCES data_cache_test.cpp golden_test.cpp gpu_test.cpp gpu_traffic_test.cpp models_test.cpp
          plugin_test.cpp recipe_test.cpp resnet_test.cpp roles_test.cpp tasks_test.cpp
  LIBRARIES uelu_models uelu_modules DEPENDS uelu_activations experiments_plugin)
