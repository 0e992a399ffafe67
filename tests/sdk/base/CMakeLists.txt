uelu_add_tests(sdk_test SOURCES base_test.cpp process_test.cpp suggest_test.cpp)
