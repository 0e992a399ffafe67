find_package(Boost 1.86 CONFIG REQUIRED COMPONENTS filesystem iostreams)
find_path(UELU_GNUPLOT_IOSTREAM_DIR gnuplot-iostream.h REQUIRED
  DOC "The folder of gnuplot-iostream.h (Debian's libgnuplot-iostream-dev)")
find_program(UELU_GNUPLOT gnuplot DOC "The gnuplot to use when there is none beside uelu-host")

# What `paper` and `html` share.
file(GLOB shared CONFIGURE_DEPENDS analysis/*.cpp figures/*.cpp output/*.cpp tables/*.cpp)
uelu_add_library(uelu_reporting SOURCES ${shared}
  PUBLIC uelu_base uelu_formula uelu_statistics
  PRIVATE Boost::filesystem Boost::iostreams)
target_include_directories(uelu_reporting SYSTEM PRIVATE "${UELU_GNUPLOT_IOSTREAM_DIR}")
target_compile_definitions(uelu_reporting PRIVATE "UELU_GNUPLOT_AT_BUILD=\"${UELU_GNUPLOT}\"")

file(GLOB paper CONFIGURE_DEPENDS paper/*.cpp)
uelu_add_shipped_plugin(paper SOURCES ${paper} LIBRARIES uelu_reporting nlohmann_json::nlohmann_json)

uelu_add_shipped_plugin(html SOURCES html/plugin.cpp LIBRARIES uelu_reporting)

uelu_add_shipped_plugin(tensorboard
  SOURCES tensorboard/event_file.cpp tensorboard/events.cpp tensorboard/plugin.cpp
  LIBRARIES uelu_base absl::crc32c)
uelu_compile_quickly(uelu_reporting paper_plugin html_plugin tensorboard_plugin)
