add_subdirectory(backends/cpu)
if(NOT UELU_WITH_TORCH)
  return()
endif()

include(../cmake/UeluLibTorch.cmake)
uelu_find_libtorch()
set(Torch_VERSION ${Torch_VERSION} CACHE INTERNAL "For the CMake package of the toolkit")
file(GLOB sources CONFIGURE_DEPENDS */*.cpp backends/*/*.cpp)
list(FILTER sources EXCLUDE REGEX "cpu/team\\.cpp")
uelu_add_library(uelu_train SOURCES ${sources}
  PUBLIC uelu_base uelu_formula_text uelu_kernels uelu_weights torch ${CMAKE_DL_LIBS})
