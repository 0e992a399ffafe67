uelu_add_test(formula_test
  SOURCES check_test.cpp derivative_test.cpp kernel_test.cpp parse_test.cpp property_test.cpp
  LIBRARIES uelu_formula uelu_highway rapidcheck)
set_tests_properties(formula_test PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=1500")
