# A library of its own, so that the tests and benchmarks can link it too.
uelu_add_library(uelu_modules SOURCES module_learner.cpp PUBLIC uelu_train)
target_include_directories(uelu_modules PUBLIC include)

# What a torch::nn::Module outside the tree links to, as resnet does.
add_library(uelu_toolkit SHARED toolkit.cpp)
target_include_directories(uelu_toolkit INTERFACE include)
target_link_libraries(uelu_toolkit PRIVATE uelu_models uelu_modules INTERFACE torch)
target_link_options(uelu_toolkit PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/toolkit.map")
set_target_properties(uelu_toolkit PROPERTIES
  SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" INSTALL_RPATH "$ORIGIN")
install(TARGETS uelu_toolkit LIBRARY DESTINATION lib)
# They only hand work to LibTorch, whose modules take long to optimise.
set_property(TARGET uelu_modules uelu_toolkit APPEND PROPERTY COMPILE_OPTIONS -O0)

configure_file(UeluToolkit.cmake.in "${PROJECT_BINARY_DIR}/lib/cmake/uelu/UeluToolkit.cmake" @ONLY)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/uelu")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/share/uelu/toolkit" SYMBOLIC)
install(DIRECTORY include/ DESTINATION share/uelu/toolkit)
