# What `cmake --install` delivers, and so the conda package, besides the plugins, which
# install themselves.
include(CMakePackageConfigHelpers)

# The build tree gets the package and the headers too, so that plugins build against either.
set(package_dir "${PROJECT_BINARY_DIR}/lib/cmake/uelu")
foreach(file ueluConfig.cmake UeluAddPlugin.cmake UeluLibTorch.cmake plugin.map)
  configure_file("${PROJECT_SOURCE_DIR}/sdk/cmake/${file}" "${package_dir}/${file}" COPYONLY)
endforeach()
write_basic_package_version_file("${package_dir}/ueluConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
if(NOT PROJECT_BINARY_DIR STREQUAL PROJECT_SOURCE_DIR)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/sdk/include" "${PROJECT_BINARY_DIR}/include" SYMBOLIC)
endif()

install(TARGETS uelu-host RUNTIME DESTINATION bin)
install(DIRECTORY "${package_dir}" DESTINATION lib/cmake)
install(DIRECTORY sdk/include/uelu DESTINATION include)
install(DIRECTORY protocols sdk/examples DESTINATION share/uelu)
install(DIRECTORY docs/ DESTINATION share/doc/uelu)
