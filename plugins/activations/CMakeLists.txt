# Each of the paper's activations is one file here, and one library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_custom_target(uelu_activations)
# Their code runs once, to record a formula, so optimising it would only slow the build.
uelu_add_precompiled_headers(activation_headers
  HEADERS <map> <memory> <optional> <stdexcept> <string> <vector>)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  uelu_add_shipped_plugin(${name} SOURCES ${source})
  uelu_use_precompiled_headers(${name}_plugin activation_headers)
  add_dependencies(uelu_activations ${name}_plugin)
endforeach()

# Every other baseline is in the catalogue, which is one library.
file(GLOB sources CONFIGURE_DEPENDS catalogue/*.cpp)
uelu_add_shipped_plugin(catalogue SOURCES ${sources})
uelu_use_precompiled_headers(catalogue_plugin activation_headers)
add_dependencies(uelu_activations catalogue_plugin)

# An earlier build or installation may hold these, whose names would clash with the catalogue's.
set(stale elu.so gelu_tanh.so leaky_relu.so mish.so prelu.so squared_relu.so tswish.so)
add_custom_command(TARGET catalogue_plugin POST_BUILD
  COMMAND "${CMAKE_COMMAND}" -E rm -f ${stale} WORKING_DIRECTORY "${UELU_PLUGIN_DIR}")
list(TRANSFORM stale REPLACE ".+" [["$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/lib/uelu/\0"]])
list(JOIN stale " " stale)
install(CODE "file(REMOVE ${stale})")
