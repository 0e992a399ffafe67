add_subdirectory(backends/cpu)
if(NOT UELU_WITH_TORCH)
  return()
endif()

include(../cmake/UeluLibTorch.cmake)
uelu_find_libtorch()
file(GLOB sources CONFIGURE_DEPENDS */*.cpp backends/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "(module_learner|cpu/team)\\.cpp")
uelu_add_library(uelu_train SOURCES ${sources}
  PUBLIC uelu_base uelu_formula_text uelu_kernels uelu_weights torch ${CMAKE_DL_LIBS})

# Apart, since LibTorch's modules take long to compile.
uelu_add_library(uelu_modules SOURCES learners/module_learner.cpp PUBLIC uelu_train)
target_include_directories(uelu_modules PUBLIC include)

configure_file(../cmake/UeluToolkit.cmake.in "${PROJECT_BINARY_DIR}/lib/cmake/uelu/UeluToolkit.cmake" @ONLY)
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/uelu")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/share/uelu/toolkit" SYMBOLIC)
install(DIRECTORY include/ DESTINATION share/uelu/toolkit)
