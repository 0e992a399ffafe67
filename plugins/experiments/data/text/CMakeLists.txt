# The readers of a corpus's files. The rest of this folder is part of uelu_data.
set(form_sources binary.cpp column.cpp column_values.cpp contents.cpp csv.cpp csv_header.cpp
  documents.cpp folder.cpp forms.cpp joiner.cpp json.cpp json_fields.cpp json_reader.cpp plain.cpp)
list(TRANSFORM form_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set(form_sources ${form_sources} PARENT_SCOPE)

uelu_add_library(uelu_text_forms
  SOURCES ${form_sources}
  PUBLIC uelu_base
  PRIVATE uelu_archive Boost::json ${CMAKE_DL_LIBS})
