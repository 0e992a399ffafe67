// Which characters gnuplot can draw. One that no font has would blot out a PNG or ruin a PDF.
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
  // Asks the fontconfig beside that gnuplot, or in PATH. With none, it counts on Latin and Greek.
  explicit Fonts(const std::filesystem::path& gnuplot);

  // With [U+4E2D] for each character that no font has.
  std::string Drawable(std::string_view text) const;
  Figure Drawable(Figure figure) const;

 private:
  std::vector<std::pair<char32_t, char32_t>> ranges_;
};

}  // namespace uelu::reporters

#endif  // UELU_PLUGINS_REPORTERS_FIGURES_FONTS_HPP_
