uelu_add_test(train_test SOURCES layers_test.cpp LIBRARIES uelu_train DEPENDS uelu_activations)
