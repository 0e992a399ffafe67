uelu_add_test(host_test SOURCES cli/meter_test.cpp executor/machine_test.cpp protocol/protocol_test.cpp
  LIBRARIES uelu_host rapidcheck)
set_tests_properties(host_test PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1000")

add_subdirectory(report)
