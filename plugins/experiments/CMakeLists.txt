add_subdirectory(data)

uelu_add_shipped_plugin(script
  SOURCES script/command.cpp script/ending.cpp script/metric_lines.cpp script/plugin.cpp
          script/process_tree.cpp script/user_files.cpp
  LIBRARIES uelu_formula_text)
uelu_compile_quickly(script_plugin)

if(NOT UELU_WITH_TORCH)
  return()
endif()

uelu_add_library(uelu_models
  SOURCES models/gpt.cpp models/llama.cpp models/mixer.cpp models/vit.cpp pairing.cpp
          tasks/declarations.cpp tasks/image_batches.cpp tasks/image_task.cpp tasks/text_task.cpp
  PUBLIC uelu_train uelu_data)
uelu_add_shipped_plugin(experiments SOURCES plugin.cpp LIBRARIES uelu_models)

# What a torch::nn::Module outside the tree links to, as resnet does.
add_library(uelu_toolkit SHARED toolkit.cpp)
target_include_directories(uelu_toolkit INTERFACE "${PROJECT_SOURCE_DIR}/sdk/train/include")
target_link_libraries(uelu_toolkit PRIVATE uelu_models uelu_modules INTERFACE torch)
target_link_options(uelu_toolkit PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/toolkit.map")
set_target_properties(uelu_toolkit PROPERTIES
  SOVERSION 2 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" INSTALL_RPATH "$ORIGIN")
install(TARGETS uelu_toolkit LIBRARY DESTINATION lib)

uelu_add_shipped_plugin(resnet SOURCES resnet/plugin.cpp LIBRARIES uelu_toolkit)
# They only hand work to LibTorch.
target_compile_options(resnet_plugin PRIVATE -O0)
target_compile_options(uelu_modules PRIVATE -O0)
target_compile_options(uelu_toolkit PRIVATE -O0)
uelu_compile_quickly(experiments_plugin)
