uelu_add_tests(sdk_test
  SOURCES primary_metric_test.cpp student_test.cpp tuning_test.cpp verdict_test.cpp
  LIBRARIES uelu_statistics)
