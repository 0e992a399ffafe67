add_test(NAME try_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/try_test.sh")
set_tests_properties(try_test PROPERTIES TIMEOUT 120)
