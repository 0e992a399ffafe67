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
    text/column.cpp text/contents.cpp text/corpus.cpp text/csv.cpp text/forms.cpp text/joiner.cpp
    text/json.cpp text/parquet.cpp
    catalog.cpp cifar.cpp cifar_python.cpp image_file.cpp image_folder.cpp images.cpp report.cpp
    synthetic.cpp token_cache.cpp tokens.cpp
  PUBLIC uelu_base
  PRIVATE uelu_archive uelu_weights Boost::headers CURL::libcurl nlohmann_json::nlohmann_json
    ICU::uc Parquet::parquet_shared PkgConfig::Images PkgConfig::Oniguruma)
