uelu_add_tests(plugins_test
  SOURCES step_timer_test.cpp "${PROJECT_SOURCE_DIR}/plugins/experiments/script/step_timer.cpp")
