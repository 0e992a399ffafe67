# uelu_add_plugin(name sources...) builds <name>.so, which exports the entry point and nothing else.
function(uelu_add_plugin name)
  set(exports "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE uelu::sdk)
  target_link_options(${name} PRIVATE "LINKER:--version-script=${exports}")
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS "${exports}")
endfunction()
