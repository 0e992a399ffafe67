# A library of its own, so that the host can use it without loading libarchive.
uelu_add_library(uelu_safetensors
  SOURCES safetensors.cpp
  PUBLIC uelu_base
  PRIVATE absl::crc32c nlohmann_json::nlohmann_json)

uelu_add_library(uelu_weights
  SOURCES pickle.cpp pytorch.cpp unwrap.cpp weights.cpp
  PUBLIC uelu_safetensors
  PRIVATE uelu_archive)
uelu_compile_quickly(uelu_safetensors uelu_weights)
