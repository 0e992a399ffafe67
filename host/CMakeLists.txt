find_package(CLI11 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)

# Everything but main, so that tests can link it.
uelu_add_library(uelu_host
  SOURCES
    catalog/catalog.cpp
    catalog/installation.cpp
    catalog/names.cpp
    catalog/probe.cpp
    cli/commands.cpp
    cli/console.cpp
    cli/data_command.cpp
    cli/eval_command.cpp
    cli/list_command.cpp
    cli/meter.cpp
    cli/parser.cpp
    cli/run_command.cpp
    cli/signals.cpp
    cli/status_command.cpp
    cli/study_options.cpp
    cli/task_command.cpp
    executor/attempt.cpp
    executor/estimate.cpp
    executor/local.cpp
    executor/machine.cpp
    executor/slurm.cpp
    plan/arms.cpp
    plan/baseline.cpp
    plan/enrol.cpp
    plan/overrides.cpp
    plan/plan.cpp
    plan/prepare.cpp
    plan/selection.cpp
    protocol/node.cpp
    protocol/protocol.cpp
    protocol/setting_text.cpp
    protocol/setting_value.cpp
    protocol/table_reader.cpp
    protocol/toml_file.cpp
    protocol/written_formula.cpp
    store/identity.cpp
    store/json.cpp
    store/layout.cpp
    store/lock.cpp
    store/record.cpp
    store/scan.cpp
    store/study.cpp
    worker/call_reporter.cpp
    worker/channel.cpp
    worker/plugin_host.cpp
    worker/worker.cpp
    worker/worker_command.cpp
  PUBLIC uelu_base uelu_formula nlohmann_json::nlohmann_json
  PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus Boost::filesystem ${CMAKE_DL_LIBS})
set_source_files_properties(catalog/installation.cpp PROPERTIES
  COMPILE_DEFINITIONS "UELU_VERSION=\"${PROJECT_VERSION}\"")
# The host mostly waits for workers, so it is built for a short compile time.
target_compile_options(uelu_host PRIVATE -Og)
uelu_precompile_headers(uelu_host <nlohmann/json.hpp>)
add_subdirectory(report)
add_subdirectory(authoring)

add_executable(uelu-host main.cpp)
target_link_libraries(uelu-host PRIVATE uelu_host)

# --profile finds the protocols at the same place in the build tree as in an installation.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/uelu")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/protocols" "${PROJECT_BINARY_DIR}/share/uelu/protocols"
  SYMBOLIC)
