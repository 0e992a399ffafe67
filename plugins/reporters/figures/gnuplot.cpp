#include "plugins/reporters/figures/gnuplot.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <gnuplot-iostream.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "plugins/reporters/figures/figures.hpp"
#include "plugins/reporters/figures/fonts.hpp"
#include "plugins/reporters/figures/script.hpp"
#include "plugins/reporters/output/text.hpp"
#include "sdk/base/files.hpp"
#include "sdk/base/installation.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/status.hpp"

namespace uelu::reporters {
namespace {

namespace fs = std::filesystem;

constexpr const char* kScript = "figures.gp";

bool IsProgram(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

absl::StatusOr<fs::path> FindGnuplot() {
  if (const char* chosen = std::getenv("UELU_GNUPLOT"); chosen != nullptr && *chosen != 0) {
    fs::path path = fs::path(chosen).has_parent_path() ? fs::absolute(chosen) : FindProgram(chosen);
    if (IsProgram(path)) return path;
    return NotFound("UELU_GNUPLOT is \"", chosen,
                    "\", which is not a program; set it to gnuplot, or unset it");
  }
  const fs::path beside = HostExecutable().replace_filename("gnuplot");
  for (const fs::path& path : {beside, fs::path(UELU_GNUPLOT_AT_BUILD), FindProgram("gnuplot")}) {
    if (IsProgram(path)) return fs::absolute(path);
  }
  return NotFound("gnuplot is not in PATH; install it, or set UELU_GNUPLOT to the program");
}

// The arguments of `set terminal`. Each format has its own units; these make all three look alike.
std::string Terminal(Format format, const Script& script, const Typography& typography) {
  const std::string text =
      absl::StrCat("noenhanced font '", typography.font, ",", Typography::kLayoutFontSize, "'");
  const double zoom = typography.Zoom();
  if (format == Format::kPdf) {
    return absl::StrFormat(
        "pdfcairo size %fin, %fin %s fontscale %f linewidth %f; marker_size = %f",
        script.width * zoom, script.height * zoom, text, 0.75 * zoom, 1.8 * zoom, 0.5 * zoom);
  }
  if (format == Format::kSvg) {
    return absl::StrFormat("svg size %.0f, %.0f dynamic %s background 'white'; marker_size = 0.55",
                           script.width * 72, script.height * 72, text);
  }
  const double dots =
      std::min(200 * zoom, 16000 / script.height);  // per inch, within cairo's limit
  return absl::StrFormat(
      "pngcairo size %.0f, %.0f %s fontscale %f linewidth %f dashlength 0.5; marker_size = %f",
      script.width * dots, script.height * dots, text, dots / 96, dots / 72, dots / 130);
}

// gnuplot copies the font's name into an SVG as it is, and reads punctuation in it as options.
Typography TypographyOf(const Settings& settings) {
  const std::string font = settings.Text("font");
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == ' ' || c == '-'; };
  if (font.empty() || !std::ranges::all_of(font, is_plain)) {
    throw BadInput(
        absl::StrCat("font must be a family's name in letters, digits, spaces and hyphens, such as "
                     "\"Liberation Serif\", not \"",
                     OneLine(font), "\"; its size is font_size"));
  }
  return {settings.Number("figure_width"), settings.Number("figure_height"), font,
          settings.Number("font_size"), settings.Bool("titles")};
}

// Images are numbered, so that no name from the user becomes a path in the script.
std::string ImageName(std::size_t drawing, Format format) {
  return absl::StrCat(drawing, "-", static_cast<int>(format));
}

// Checks the image's last bytes, since gnuplot exits with 0 even if cairo fails or a disk is full.
bool IsComplete(std::string_view image, Format format) {
  constexpr std::size_t kTail = 16;
  const char* end = format == Format::kPng ? "IEND" : format == Format::kPdf ? "%%EOF" : "</svg>";
  return image.size() > kTail && absl::StrContains(image.substr(image.size() - kTail), end);
}

// The script is a file, since gnuplot carries on after an error when it reads from a pipe.
absl::Status WriteScript(const fs::path& path, const std::vector<Drawing>& drawings,
                         const std::vector<Format>& formats, const Typography& typography,
                         const Fonts& fonts) {
  // An SVG is drawn by the reader's browser, with the reader's fonts.
  const bool only_svg = formats == std::vector{Format::kSvg};
  Gnuplot gnuplot(">" + path.string());
  gnuplot.imbue(std::locale::classic());
  gnuplot << std::setprecision(12) << "set encoding utf8\n";
  for (std::size_t i = 0; i < drawings.size(); ++i) {
    const Script script =
        ScriptOf(only_svg ? drawings[i].figure : fonts.Drawable(drawings[i].figure));
    for (std::size_t block = 0; block < script.blocks.size(); ++block) {
      gnuplot << "$d" << block << " << e\n";
      gnuplot.send1d(script.blocks[block]);
    }
    for (const Format format : formats) {
      gnuplot << "reset\nset terminal " << Terminal(format, script, typography) << "\nset output '"
              << ImageName(i, format) << "'\n"
              << script.commands << "unset output\n";
    }
  }
  if (gnuplot.flush()) return absl::OkStatus();
  return Unavailable("cannot write ", path.string(), "; is its disk full?");
}

absl::Status Run(const fs::path& gnuplot, const fs::path& folder) {
  const absl::StatusOr<ProgramOutput> output =
      RunProgram({.program = gnuplot,
                  .arguments = {"--default-settings", kScript},
                  .directory = folder,
                  .environment = {{"LC_ALL", "C.UTF-8"}, {"GNUTERM", "unknown"}}});
  if (!output.ok()) return Unavailable(output.status().message());
  if (output->exit.ok()) return absl::OkStatus();
  const std::string said = OneLine(absl::StripAsciiWhitespace(output->err));
  return absl::InternalError(absl::StrCat(gnuplot.string(), " ", output->exit.Describe(),
                                          said.empty() ? "" : ": ", Shorten(said, 400)));
}

absl::Status Draw(std::vector<Drawing>& drawings, const std::vector<Format>& formats,
                  const Typography& typography) {
  UELU_ASSIGN_OR_RETURN(const fs::path gnuplot, FindGnuplot());
  std::error_code ignored;
  UELU_ASSIGN_OR_RETURN(const fs::path folder, MakeTemporaryFolder("figures"));
  const absl::Cleanup remover = [&] { fs::remove_all(folder, ignored); };

  UELU_RETURN_IF_ERROR(
      WriteScript(folder / kScript, drawings, formats, typography, Fonts(gnuplot)));
  UELU_RETURN_IF_ERROR(Run(gnuplot, folder));
  for (std::size_t i = 0; i < drawings.size(); ++i) {
    for (const Format format : formats) {
      std::string& image = drawings[i].images[format];
      image = ReadFile(folder / ImageName(i, format)).value_or("");
      if (IsComplete(image, format)) continue;
      return absl::InternalError(
          absl::StrCat(gnuplot.string(), " did not finish ", drawings[i].figure.name));
    }
  }
  return absl::OkStatus();
}

}  // namespace

Gallery DrawFigures(const StudyReport& study, const std::optional<SearchReport>& search,
                    const Settings& settings, const std::vector<Format>& formats) {
  Gallery gallery;
  if (!settings.Bool("figures")) return gallery;
  const Typography typography = TypographyOf(settings);
  for (Figure& figure : FiguresOf(study, typography, search))
    gallery.drawings.push_back({std::move(figure)});
  if (!gallery.drawings.empty()) gallery.status = Draw(gallery.drawings, formats, typography);
  if (!gallery.status.ok()) gallery.drawings.clear();
  return gallery;
}

void ExplainMissingFigures(const Gallery& gallery, const std::string& report, const Host& host) {
  if (gallery.status.ok()) return;
  const std::string message =
      absl::StrCat(report, " has its tables but no figures: ", gallery.status.message());
  if (!absl::IsNotFound(gallery.status)) throw std::runtime_error(message);
  host.Notice(message);
}

}  // namespace uelu::reporters
