uelu_add_test(host_test
  SOURCES catalog/shadowing_test.cpp executor/machine_test.cpp layering_test.cpp plan/plan_test.cpp
          plan/registration_test.cpp protocol/protocol_test.cpp store/lock_test.cpp
          store/store_test.cpp terminal/meter_test.cpp
  LIBRARIES uelu_host rapidcheck)
set_tests_properties(host_test PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")

uelu_add_test(report_test
  SOURCES commands/report_command_test.cpp import/python_study_test.cpp import/sheet_test.cpp
  LIBRARIES uelu_host
  DEPENDS uelu-host paper_plugin html_plugin uelu_activations)
