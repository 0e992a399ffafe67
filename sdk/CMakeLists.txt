add_library(uelu_sdk INTERFACE)
add_library(uelu::sdk ALIAS uelu_sdk)
target_include_directories(uelu_sdk INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
target_compile_features(uelu_sdk INTERFACE cxx_std_20)

add_subdirectory(base)
add_subdirectory(archive)
add_subdirectory(formula)
add_subdirectory(search)
add_subdirectory(statistics)
add_subdirectory(weights)
add_subdirectory(huggingface)
add_subdirectory(train)
