# Each file here is one plugin.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_custom_target(uelu_activations)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  uelu_add_shipped_plugin(${name} SOURCES ${source})
  # Their code runs once, to record a formula, so optimising it would only slow the build.
  target_compile_options(${name}_plugin PRIVATE -O0)
  add_dependencies(uelu_activations ${name}_plugin)
endforeach()
