add_test(NAME launcher_test
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/launcher_test.sh" "${PROJECT_SOURCE_DIR}" "${CMAKE_COMMAND}")
add_test(NAME skips_test COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/skips_test.sh"
  "${PROJECT_SOURCE_DIR}" "${CMAKE_CTEST_COMMAND}" $<TARGET_FILE:e2e_test>)
set_tests_properties(launcher_test skips_test PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
