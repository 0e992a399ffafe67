add_subdirectory(activations)
add_subdirectory(experiments)
add_subdirectory(reporters)

# uelu_plugins builds them all, and their index (see host/catalog/index.hpp).
get_property(plugins GLOBAL PROPERTY UELU_SHIPPED_PLUGINS)
add_custom_target(uelu_plugins ALL)
add_dependencies(uelu_plugins ${plugins})
if(NOT CMAKE_CROSSCOMPILING)
  set(index "${UELU_PLUGIN_DIR}/index.cbor")
  list(TRANSFORM plugins REPLACE ".+" "--library=$<TARGET_FILE:\\0>" OUTPUT_VARIABLE libraries)
  add_custom_command(OUTPUT "${index}" COMMAND uelu-host index "${UELU_PLUGIN_DIR}" ${libraries}
    DEPENDS uelu-host ${plugins} VERBATIM)
  target_sources(uelu_plugins PRIVATE "${index}")
  install(FILES "${index}" DESTINATION lib/uelu)
endif()
