uelu_add_library(uelu_huggingface
  SOURCES activations.cpp config.cpp export.cpp folder.cpp tokenizer_files.cpp weight_names.cpp
  PUBLIC uelu_formula_text uelu_safetensors)
uelu_embed_text(uelu_huggingface modeling_template.py uelu::huggingface kModelingTemplate)
