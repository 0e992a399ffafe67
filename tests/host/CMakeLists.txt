uelu_add_tests(host_test
  SOURCES catalog/shadowing_test.cpp executor/machine_test.cpp layering_test.cpp
          plan/arms_test.cpp plan/experiments_test.cpp plan/plan_test.cpp
          protocol/protocol_test.cpp store/lock_test.cpp store/store_test.cpp
          store/study_folder_test.cpp study/race_test.cpp terminal/meter_test.cpp
          executor/cpu_waits_test.cpp
  LIBRARIES uelu_host rapidcheck)

uelu_add_tests(host_test
  SOURCES commands/report_command_test.cpp import/python_study_test.cpp import/sheet_test.cpp
  LIBRARIES uelu_host
  DEPENDS uelu-host paper_plugin html_plugin uelu_activations)
