// Which characters gnuplot can draw. A character that no font has would ruin a PNG or a PDF.
#ifndef UELU_PLUGINS_REPORTERS_FIGURES_FONTS_HPP_
#define UELU_PLUGINS_REPORTERS_FIGURES_FONTS_HPP_

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "plugins/reporters/figures/figure.hpp"

namespace uelu::reporters {

class Fonts {
 public:
  // Asks fc-list, beside that gnuplot or in PATH. Without fc-list, it assumes Latin and Greek.
  explicit Fonts(const std::filesystem::path& gnuplot);

  // Replaces each character that no font has by its code, such as [U+4E2D].
  std::string Drawable(std::string_view text) const;
  Figure Drawable(Figure figure) const;

 private:
  std::vector<std::pair<char32_t, char32_t>> ranges_;
};

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_FONTS_HPP_
