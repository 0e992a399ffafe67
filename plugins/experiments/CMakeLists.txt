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

add_subdirectory(toolkit)
uelu_add_shipped_plugin(resnet SOURCES resnet/plugin.cpp LIBRARIES uelu_toolkit)
target_compile_options(resnet_plugin PRIVATE -O0) # it only hands work to LibTorch
uelu_compile_quickly(experiments_plugin)
