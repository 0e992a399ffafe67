# find_package(uelu) gives the target uelu::sdk, which is headers only, and uelu_add_plugin().
# It works from an installation wherever that has been moved, and from a build tree.
if(NOT TARGET uelu::sdk)
  get_filename_component(uelu_include_dir "${CMAKE_CURRENT_LIST_DIR}/../../../include" REALPATH)
  add_library(uelu::sdk INTERFACE IMPORTED)
  set_target_properties(uelu::sdk PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES "${uelu_include_dir}" INTERFACE_COMPILE_FEATURES cxx_std_20)
  unset(uelu_include_dir)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/UeluAddPlugin.cmake")

if("toolkit" IN_LIST uelu_FIND_COMPONENTS AND NOT TARGET uelu::toolkit)
  include("${CMAKE_CURRENT_LIST_DIR}/UeluToolkit.cmake")
endif()
