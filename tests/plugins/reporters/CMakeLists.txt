uelu_add_library(uelu_made_up_study SOURCES made_up_search.cpp made_up_study.cpp PUBLIC uelu::sdk)
target_compile_options(uelu_made_up_study PRIVATE -O0)

uelu_add_tests(plugins_test
  SOURCES analysis_test.cpp documents_test.cpp figures_test.cpp interpretation_test.cpp
          leaders_test.cpp paper_test.cpp reporter_fixture.cpp search_report_test.cpp
          tensorboard_test.cpp
  LIBRARIES uelu_made_up_study uelu_reporting nlohmann_json::nlohmann_json
  DEPENDS paper_plugin html_plugin tensorboard_plugin)
