find_package(Parquet CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(uelu_arrow MODULE ${sources})
target_link_libraries(uelu_arrow PRIVATE uelu_base Parquet::parquet_shared)
set_target_properties(uelu_arrow PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" INSTALL_RPATH "$ORIGIN")
install(TARGETS uelu_arrow LIBRARY DESTINATION lib)
add_dependencies(uelu_data uelu_arrow)
