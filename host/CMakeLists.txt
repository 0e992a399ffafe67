find_package(CLI11 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)

# Everything but main, so that tests can link it. docs/architecture.md has the order of the folders.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
uelu_add_library(uelu_host
  SOURCES ${sources}
  ALONE protocol/toml_file.cpp # it undefines NDEBUG
  PUBLIC uelu_base uelu_formula_text uelu_huggingface uelu_search uelu_statistics
  PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus
    Boost::filesystem ${CMAKE_DL_LIBS})
target_compile_definitions(uelu_host PRIVATE "UELU_BUILD_COMPILER=\"${CMAKE_CXX_COMPILER}\"")

add_executable(uelu-host main.cpp)
target_link_libraries(uelu-host PRIVATE uelu_host)
uelu_compile_quickly(uelu_host uelu-host)

# --profile finds the protocols at the same place in the build tree as in an installation.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/uelu")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/protocols" "${PROJECT_BINARY_DIR}/share/uelu/protocols"
  SYMBOLIC)
