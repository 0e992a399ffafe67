add_test(NAME launcher_test
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/launcher_test.sh" "${PROJECT_SOURCE_DIR}" "${CMAKE_COMMAND}")
set_tests_properties(launcher_test PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
