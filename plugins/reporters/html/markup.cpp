#include "plugins/reporters/html/markup.hpp"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "plugins/reporters/output/text.hpp"

namespace uelu::reporters {

std::string Element(std::string_view tag, std::string_view text) {
  return absl::StrCat("<", tag, ">", EscapeHtml(text), "</", tag, ">");
}

std::string TableHtml(const Grid& grid) {
  if (grid.rows() == 0) return "";
  const auto alignment = [](const Column& column) {
    return column.numeric ? " class=\"number\">" : ">";
  };
  std::string html = absl::StrCat("<figure>", Element("figcaption", grid.caption),
                                  "\n<div class=\"scroll\" tabindex=\"0\"><table>\n<thead><tr>");
  for (const Column& column : grid.columns) {
    absl::StrAppend(&html, "<th scope=\"col\"", alignment(column), EscapeHtml(column.heading),
                    "</th>");
  }
  html += "</tr></thead>\n<tbody>\n";
  for (std::size_t row = 0; row < grid.rows(); ++row) {
    html += "<tr>";
    for (const Column& column : grid.columns) {
      const Cell& cell = column.cells[row];
      absl::StrAppend(&html, "<td", alignment(column),
                      cell.bold ? Element("strong", cell.text) : EscapeHtml(cell.text), "</td>");
    }
    html += "</tr>\n";
  }
  html += "</tbody></table></div>\n";
  for (const std::string& note : grid.notes) html += Element("small", note);
  return html + "</figure>\n";
}

std::string FiguresHtml(const Gallery& gallery, const std::string& experiment) {
  std::string html;
  for (const Drawing& drawing : gallery.drawings) {
    const Figure& figure = drawing.figure;
    if (figure.experiment != experiment) continue;
    absl::StrAppend(&html, "<figure class=\"plot\"><img alt=\"", EscapeHtml(figure.title),
                    "\" src=\"data:image/svg+xml;base64,",
                    absl::Base64Escape(drawing.images.at(Format::kSvg)), "\">\n",
                    Element("figcaption", figure.caption), "</figure>\n");
  }
  return html;
}

}  // namespace uelu::reporters
