find_package(CURL REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(PkgConfig REQUIRED)
pkg_check_modules(Oniguruma REQUIRED IMPORTED_TARGET oniguruma)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "data/(arrow|images/opencv)/")
add_subdirectory(text)
list(REMOVE_ITEM sources ${form_sources})
# The hash maps are Boost's: Abseil's change their layout under the sanitizers, and then no longer
# match its packaged library.
uelu_add_library(uelu_data
  SOURCES ${sources}
  PUBLIC uelu_base uelu_text_forms
  PRIVATE uelu_archive uelu_weights Boost::headers CURL::libcurl nlohmann_json::nlohmann_json
    ICU::uc PkgConfig::Oniguruma ${CMAKE_DL_LIBS})

add_subdirectory(arrow)
add_subdirectory(images/opencv)
