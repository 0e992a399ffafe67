uelu_add_tests(sdk_test
  SOURCES pytorch_test.cpp safetensors_test.cpp unwrap_test.cpp
  LIBRARIES uelu_archive uelu_test_archives uelu_weights)
