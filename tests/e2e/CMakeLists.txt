# An installation with the toy plugin in place of the experiments and reporters (see ToyTest).
set(toy "${PROJECT_BINARY_DIR}/tests/toy")
foreach(plugin toy toy_later)
  uelu_add_plugin(${plugin} toy_plugin.cpp)
  target_link_libraries(${plugin} PRIVATE uelu_base)
  target_compile_options(${plugin} PRIVATE -O0)
endforeach()
target_compile_definitions(toy_later PRIVATE TOY_LATER)
set_target_properties(toy PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${toy}/lib/uelu")
set_target_properties(toy_later PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${toy}/later")
set(toy_activations relu gelu silu uelu tuelu)
list(TRANSFORM toy_activations REPLACE ".+" "$<TARGET_FILE:\\0_plugin>")
add_custom_target(toy_installation
  COMMAND "${CMAKE_COMMAND}" -E make_directory "${toy}/bin"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different $<TARGET_FILE:uelu-host> "${toy}/bin"
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different ${toy_activations} "${toy}/lib/uelu"
  VERBATIM)
add_dependencies(toy_installation uelu-host toy toy_later uelu_activations)

foreach(plugin bowl cards counter planted)
  uelu_add_plugin(${plugin} ${plugin}_plugin.cpp)
  target_compile_options(${plugin} PRIVATE -O0)
  set_target_properties(${plugin} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${toy}/${plugin}")
endforeach()

uelu_add_tests(e2e_test
  SOURCES harness.cpp kill_loop.cpp accident_test.cpp adaptive_test.cpp arms_test.cpp gains_test.cpp
          hindsight_test.cpp index_test.cpp json_test.cpp rebuild_test.cpp run_test.cpp script_edits_test.cpp
          script_test.cpp resume_test.cpp reuse_test.cpp search_folder_test.cpp search_test.cpp
          cards_test.cpp events_test.cpp slurm_test.cpp tidy_test.cpp
  LIBRARIES uelu_host
  DEPENDS bowl cards counter faulty planted toy_installation
          paper_plugin html_plugin tensorboard_plugin script_plugin)
if(UELU_WITH_TORCH)
  uelu_add_tests(e2e_test SOURCES authoring_test.cpp front_door_test.cpp gated_test.cpp
    gated_width_test.cpp huggingface_test.cpp manual_test.cpp precision_test.cpp pretrained_test.cpp
    reuse_models_test.cpp roles_test.cpp rounding_test.cpp study_test.cpp user_files_test.cpp
    DEPENDS uelu_plugins)
endif()
