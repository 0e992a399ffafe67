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

# Files look for their libraries in their own prefix, and where the build found them. They are built
# with that path, so installing leaves them as they are.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_link_options(LINKER:--as-needed) # every library that is loaded slows each worker's start

# Most of a file's compile time goes on the headers and templates that its neighbours use too, so a
# target's files are compiled as one. Names in their unnamed namespaces must therefore differ.
set(CMAKE_UNITY_BUILD ${UELU_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

add_compile_options(-Wall -Wextra $<$<BOOL:${UELU_WARNINGS_AS_ERRORS}>:-Werror>)
if(UELU_SANITIZE)
  # ThreadSanitizer excludes the others, so a target asks for it with UELU_SANITIZE_THREADS.
  set(sanitizers
    "$<IF:$<BOOL:$<TARGET_PROPERTY:UELU_SANITIZE_THREADS>>,thread,address$<COMMA>undefined>")
  add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -g1
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>) # compiles faster
  # UBSan checks nearly every use of a pointer, and a message for each such check would be tens of
  # megabytes that every process loads. So these checks stop the program with SIGILL instead.
  add_compile_options(-fsanitize-trap=null,alignment,object-size,pointer-overflow,nonnull-attribute)
  add_link_options(-fsanitize=${sanitizers})
endif()

include("${PROJECT_SOURCE_DIR}/sdk/cmake/UeluAddPlugin.cmake")

# uelu_add_precompiled_headers(name HEADERS ... [LIBRARIES ...]) compiles headers once, unoptimised,
# for the targets that then call uelu_use_precompiled_headers(target name).
function(uelu_add_precompiled_headers name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;LIBRARIES")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp")
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  # Programs and libraries can share one only with the same -fPIC. The last flag lets ccache see it.
  target_compile_options(${name} PRIVATE -O0 -fPIC $<$<CXX_COMPILER_ID:GNU>:-fpch-preprocess>)
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
endfunction()

function(uelu_use_precompiled_headers target name)
  target_compile_options(${target} PRIVATE $<TARGET_PROPERTY:${name},COMPILE_OPTIONS>)
  target_compile_definitions(${target} PRIVATE $<TARGET_PROPERTY:${name},COMPILE_DEFINITIONS>)
  target_precompile_headers(${target} REUSE_FROM ${name})
endfunction()

# uelu_add_library(name SOURCES ... [ALONE sources...] [PUBLIC libraries...] [PRIVATE libraries...])
# A static library whose headers are included by their path from the project's root. The files after
# ALONE stay out of the unity build.
function(uelu_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;ALONE;PUBLIC;PRIVATE")
  add_library(${name} STATIC ${arg_SOURCES} ${arg_ALONE})
  set_property(SOURCE ${arg_ALONE} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# uelu_compile_quickly(targets...) halves the compile time of code that mostly waits for files or
# other processes, by optimising it less.
function(uelu_compile_quickly)
  set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -Og)
endfunction()

# uelu_add_shipped_plugin(name SOURCES ... [LIBRARIES ...]) builds lib/uelu/<name>.so.
function(uelu_add_shipped_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  uelu_add_plugin(${name}_plugin ${arg_SOURCES})
  target_link_libraries(${name}_plugin PRIVATE ${arg_LIBRARIES})
  set_target_properties(${name}_plugin PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY "${UELU_PLUGIN_DIR}" INSTALL_RPATH "$ORIGIN/..")
  set_property(GLOBAL APPEND PROPERTY UELU_SHIPPED_PLUGINS ${name}_plugin)
  install(TARGETS ${name}_plugin LIBRARY DESTINATION lib/uelu)
endfunction()

# uelu_embed_text(target file namespace name) lets the target include "<path>/<file>.hpp", which
# defines the string <namespace>::<name>: the file's text, with the files that it includes in their
# places.
function(uelu_embed_text target file namespace name)
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${file}")
  set(text "#include \"${path}\"\n")
  while(text MATCHES "#include \"([^\"]+)\"\n")
    set(included "${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_1}")
    file(READ "${included}" content)
    string(REPLACE "${CMAKE_MATCH_0}" "${content}" text "${text}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${included}")
  endwhile()
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/embedded/${path}.hpp" @ONLY CONTENT [[
#pragma once
namespace @namespace@ {
inline constexpr char @name@[] = R"embedded(@text@)embedded";
}
]])
  target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}/embedded")
endfunction()
