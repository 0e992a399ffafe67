add_subdirectory(data)

if(UELU_WITH_TORCH)
  uelu_add_library(uelu_models
    SOURCES models/gpt.cpp models/llama.cpp models/mixer.cpp models/vit.cpp
            tasks/declarations.cpp tasks/image_task.cpp tasks/text_task.cpp
    PUBLIC uelu_train)
  uelu_add_shipped_plugin(experiments SOURCES plugin.cpp LIBRARIES uelu_models uelu_data)
  uelu_compile_quickly(experiments_plugin)
endif()
