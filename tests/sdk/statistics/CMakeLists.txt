uelu_add_test(statistics_test
  SOURCES primary_metric_test.cpp student_test.cpp LIBRARIES uelu_statistics)
