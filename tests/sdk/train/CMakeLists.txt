uelu_add_test(train_test SOURCES bf16_map_test.cpp layers_test.cpp
  LIBRARIES uelu_train DEPENDS uelu_activations)
