# How this project's own targets are built. The build tree has the layout of an installation:
# bin/uelu-host, and the shipped plugins in lib/uelu.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(UELU_PLUGIN_DIR "${PROJECT_BINARY_DIR}/lib/uelu")

# Installed files look for their libraries in their own prefix, and where the build found them.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

add_compile_options(-Wall -Wextra $<$<BOOL:${UELU_WARNINGS_AS_ERRORS}>:-Werror>)
if(UELU_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>) # compiles faster
  add_link_options(-fsanitize=address,undefined)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/UeluAddPlugin.cmake")

# Parsing these is half of a file's compile time. The flag lets ccache see a precompiled header.
function(uelu_precompile_headers name)
  target_precompile_headers(${name} PRIVATE <absl/status/statusor.h> <absl/strings/str_cat.h>
    <absl/strings/str_format.h> <algorithm> <chrono> <cmath> <filesystem> <fstream> <map> <set>
    ${ARGN})
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
endfunction()

# uelu_add_library(name SOURCES ... [PUBLIC libraries...] [PRIVATE libraries...])
# A static library whose headers are included by their path from the project's root.
function(uelu_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(${name} STATIC ${arg_SOURCES})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# uelu_add_shipped_plugin(name SOURCES ... [LIBRARIES ...]) builds lib/uelu/<name>.so.
add_custom_target(uelu_plugins)
function(uelu_add_shipped_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  uelu_add_plugin(${name}_plugin ${arg_SOURCES})
  target_link_libraries(${name}_plugin PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name}_plugin PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${UELU_PLUGIN_DIR}" INSTALL_RPATH "$ORIGIN/..")
  add_dependencies(uelu_plugins ${name}_plugin)
  install(TARGETS ${name}_plugin LIBRARY DESTINATION lib/uelu)
endfunction()
