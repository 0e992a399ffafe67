uelu_add_tests(sdk_test
  SOURCES outcome_test.cpp student_test.cpp tuner_test.cpp tuning_test.cpp verdict_test.cpp
          worth_test.cpp
  LIBRARIES uelu_statistics)
