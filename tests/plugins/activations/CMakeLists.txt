uelu_add_tests(plugins_test
  SOURCES activations_test.cpp LIBRARIES uelu_formula DEPENDS uelu_activations)

if(UELU_WITH_TORCH)
  uelu_add_tests(libtorch_test
    SOURCES libtorch_test.cpp LIBRARIES uelu_formula torch DEPENDS uelu_activations)
endif()
