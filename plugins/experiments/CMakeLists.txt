add_subdirectory(data)

file(GLOB sources CONFIGURE_DEPENDS script/*.cpp)
uelu_add_shipped_plugin(script SOURCES ${sources} LIBRARIES uelu_formula_text)
uelu_compile_quickly(script_plugin)

if(NOT UELU_WITH_TORCH)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS models/*.cpp tasks/*.cpp)
uelu_add_library(uelu_models
  SOURCES ${sources} pairing.cpp pairing_images.cpp pairing_text.cpp pretrained.cpp
  PUBLIC uelu_train uelu_data uelu_huggingface)
uelu_add_shipped_plugin(experiments SOURCES plugin.cpp LIBRARIES uelu_models)

add_subdirectory(toolkit)
uelu_add_shipped_plugin(resnet SOURCES resnet/plugin.cpp LIBRARIES uelu_toolkit)
target_compile_options(resnet_plugin PRIVATE -O0) # it only hands work to LibTorch
uelu_compile_quickly(experiments_plugin)
