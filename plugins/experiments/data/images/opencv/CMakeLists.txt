find_package(OpenCV 5 REQUIRED COMPONENTS core imgcodecs)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(uelu_opencv MODULE ${sources})
target_include_directories(uelu_opencv PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(uelu_opencv PRIVATE uelu_base opencv_core opencv_imgcodecs)
set_target_properties(uelu_opencv PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" INSTALL_RPATH "$ORIGIN")
install(TARGETS uelu_opencv LIBRARY DESTINATION lib)
add_dependencies(uelu_data uelu_opencv)
