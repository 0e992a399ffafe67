uelu_add_test(base_test SOURCES base_test.cpp process_test.cpp)
