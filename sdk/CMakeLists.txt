add_library(uelu_sdk INTERFACE)
add_library(uelu::sdk ALIAS uelu_sdk)
target_include_directories(uelu_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(uelu_sdk INTERFACE cxx_std_20)

add_subdirectory(base)
add_subdirectory(archive)
add_subdirectory(formula)
add_subdirectory(weights)
if(UELU_WITH_TORCH)
  add_subdirectory(train)
endif()
