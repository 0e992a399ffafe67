# Each file here is one plugin.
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

# The published baselines share one library.
file(GLOB sources CONFIGURE_DEPENDS catalogue/*.cpp)
uelu_add_shipped_plugin(catalogue SOURCES ${sources})
uelu_use_precompiled_headers(catalogue_plugin activation_headers)
add_dependencies(uelu_activations catalogue_plugin)
