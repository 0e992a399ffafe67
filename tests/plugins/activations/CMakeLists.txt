uelu_add_tests(plugins_test
  SOURCES activations_test.cpp export_test.cpp scale_test.cpp shapes_test.cpp
  LIBRARIES uelu_formula_text
  DEPENDS uelu_activations)
uelu_add_tests(host_test SOURCES toml_keys_test.cpp LIBRARIES uelu_host DEPENDS uelu_activations)

if(UELU_WITH_TORCH)
  uelu_add_tests(libtorch_test
    SOURCES catalogue_test.cpp libtorch_test.cpp LIBRARIES uelu_formula torch DEPENDS uelu_activations)
endif()
