find_package(Boost 1.86 CONFIG REQUIRED COMPONENTS filesystem iostreams)
find_path(UELU_GNUPLOT_IOSTREAM_DIR gnuplot-iostream.h REQUIRED
  DOC "The folder of gnuplot-iostream.h (Debian's libgnuplot-iostream-dev)")
find_program(UELU_GNUPLOT gnuplot DOC "The gnuplot to use when there is none beside uelu-host")

# What `paper` and `html` share.
uelu_add_library(uelu_reporting
  SOURCES
    analysis/comparisons.cpp analysis/findings.cpp analysis/study.cpp analysis/timing.cpp
    analysis/withholding.cpp analysis/wording.cpp
    figures/diagnostics.cpp figures/figures.cpp figures/fonts.cpp figures/formulas.cpp
    figures/gnuplot.cpp figures/layout.cpp figures/outcomes.cpp figures/palette.cpp
    figures/regions.cpp figures/scale.cpp figures/script.cpp figures/settings.cpp
    figures/shapes.cpp figures/sites.cpp figures/training.cpp
    output/publish.cpp output/text.cpp
    tables/comparisons_grid.cpp tables/overview_grid.cpp tables/provenance_grids.cpp
    tables/results_grid.cpp
  PUBLIC uelu_base uelu_formula uelu_statistics
  PRIVATE Boost::filesystem Boost::iostreams)
target_include_directories(uelu_reporting SYSTEM PRIVATE "${UELU_GNUPLOT_IOSTREAM_DIR}")
target_compile_definitions(uelu_reporting PRIVATE "UELU_GNUPLOT_AT_BUILD=\"${UELU_GNUPLOT}\"")

uelu_add_shipped_plugin(paper
  SOURCES paper/experiment_files.cpp paper/latex.cpp paper/plugin.cpp paper/study_files.cpp
    paper/summary_json.cpp paper/terminal.cpp
  LIBRARIES uelu_reporting nlohmann_json::nlohmann_json)

uelu_add_shipped_plugin(html SOURCES html/plugin.cpp LIBRARIES uelu_reporting)

uelu_add_shipped_plugin(tensorboard
  SOURCES tensorboard/events.cpp tensorboard/plugin.cpp
  LIBRARIES uelu_base absl::crc32c)
uelu_compile_quickly(uelu_reporting paper_plugin html_plugin tensorboard_plugin)
