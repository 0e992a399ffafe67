uelu_add_tests(sdk_test
  SOURCES blame_test.cpp check_test.cpp cost_test.cpp derivative_test.cpp kernel_test.cpp
          latex_source_test.cpp learned_test.cpp libraries_test.cpp line_test.cpp notation_test.cpp
          parse_test.cpp property_test.cpp shape_test.cpp simplify_test.cpp
  LIBRARIES uelu_formula_text uelu_highway rapidcheck
  DEPENDS uelu_activations)
