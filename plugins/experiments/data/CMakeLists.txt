find_package(CURL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(Parquet CONFIG REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Images REQUIRED IMPORTED_TARGET GLOBAL libpng libturbojpeg>=3)
pkg_check_modules(Oniguruma REQUIRED IMPORTED_TARGET oniguruma)

# The hash maps are Boost's: Abseil's change their layout under the sanitizers, and then no longer
# match its packaged library.
uelu_add_library(uelu_data
  SOURCES
    bpe/encode.cpp bpe/pieces.cpp bpe/tokenizer_json.cpp bpe/train.cpp bpe/words.cpp
    download/download.cpp download/transfer.cpp
    text/column.cpp text/contents.cpp text/corpus.cpp text/forms.cpp text/joiner.cpp
    text/json.cpp
    catalog.cpp cifar.cpp cifar_python.cpp image_file.cpp image_folder.cpp images.cpp progress.cpp
    synthetic.cpp token_cache.cpp tokens.cpp
  PUBLIC uelu_base
  PRIVATE uelu_archive uelu_weights Boost::headers CURL::libcurl nlohmann_json::nlohmann_json
    ICU::uc PkgConfig::Images PkgConfig::Oniguruma ${CMAKE_DL_LIBS})

add_library(uelu_arrow MODULE
  text/arrow_readers.cpp text/column.cpp text/csv.cpp text/joiner.cpp text/parquet.cpp)
target_link_libraries(uelu_arrow PRIVATE uelu_base Parquet::parquet_shared)
set_target_properties(uelu_arrow PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" INSTALL_RPATH "$ORIGIN")
install(TARGETS uelu_arrow LIBRARY DESTINATION lib)
add_dependencies(uelu_data uelu_arrow)
