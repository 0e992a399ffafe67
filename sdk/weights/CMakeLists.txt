uelu_add_library(uelu_weights
  SOURCES layout.cpp pickle.cpp pytorch.cpp safetensors.cpp weights.cpp
  PUBLIC uelu_base
  PRIVATE uelu_archive absl::crc32c nlohmann_json::nlohmann_json)
uelu_compile_quickly(uelu_weights)
