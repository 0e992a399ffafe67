uelu_add_test(report_test
  SOURCES python_study_test.cpp report_command_test.cpp sheet_test.cpp
  LIBRARIES uelu_host
  DEPENDS uelu-host paper_plugin html_plugin uelu_activations)
