#include "plugins/reporters/figures/fonts.hpp"

#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cstdint>

#include "plugins/reporters/output/text.hpp"
#include "sdk/base/process.hpp"
#include "sdk/base/unicode.hpp"

namespace uelu::reporters {
namespace {

// The characters of the installed fonts, as ranges in hexadecimal such as "20-7e a0".
std::string InstalledCharacters(const std::filesystem::path& gnuplot) {
  for (const std::filesystem::path& program :
       {gnuplot.parent_path() / "fc-list", FindProgram("fc-list")}) {
    const auto output =
        RunProgram({program, {"--format=%{charset} ", ":outline=true:color=false"}});
    if (output.ok() && output->exit.ok()) return output->out;
  }
  return "a1-17f 391-3a1 3a3-3c9 2013-2014 2018-2019 2026 2032 2212";
}

}  // namespace

Fonts::Fonts(const std::filesystem::path& gnuplot) : ranges_{{' ', '~'}} {
  const std::string installed = InstalledCharacters(gnuplot);
  for (const std::string_view range : absl::StrSplit(installed, ' ', absl::SkipEmpty())) {
    const std::pair<std::string_view, std::string_view> ends = absl::StrSplit(range, '-');
    std::uint32_t first = 0;
    std::uint32_t last = 0;
    if (!absl::SimpleHexAtoi(ends.first, &first)) continue;
    ranges_.emplace_back(first, absl::SimpleHexAtoi(ends.second, &last) ? last : first);
  }
}

std::string Fonts::Drawable(std::string_view text) const {
  constexpr char32_t kFirstEmoji = 0x1F000;  // Pango prefers a font of bitmaps for these

  std::string drawable;
  for (const char32_t c : CodePoints(OneLine(text))) {
    const auto holds = [c](const auto& range) { return c >= range.first && c <= range.second; };
    if (c < kFirstEmoji && std::ranges::any_of(ranges_, holds)) {
      AppendCodePoint(c, drawable);
    } else {
      absl::StrAppendFormat(&drawable, "[U+%04X]", static_cast<unsigned>(c));
    }
  }
  return drawable;
}

Figure Fonts::Drawable(Figure figure) const {
  const auto replace = [this](std::string& text) { text = Drawable(text); };
  replace(figure.title);
  for (LegendEntry& entry : figure.legend) replace(entry.text);
  for (Panel& panel : figure.panels) {
    for (std::string* text : {&panel.title, &panel.x.label, &panel.y.label}) replace(*text);
    std::ranges::for_each(panel.y.names, replace);
    for (auto& tick : panel.x.ticks) replace(tick.second);
  }
  return figure;
}

}  // namespace uelu::reporters
