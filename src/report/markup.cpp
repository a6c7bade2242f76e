#include "report/markup.h"

#include <cctype>
#include <ctime>

#include "core/text.h"
#include "core/version.h"
#include "report_assets.h"

namespace convnet::report {
namespace {

Markup asset(std::string_view code) { return {std::string(code)}; }

std::string url_of(const std::filesystem::path& file) {
  return percent_encoded(file.native(), [](unsigned char byte, std::size_t /*at*/) {
    return byte >= 128 || (std::isalnum(byte) == 0 && !std::string_view("/._-=@").contains(byte));
  });
}

}  // namespace

std::string escape(std::string_view text) {
  std::string code;
  for (const char byte : text) {
    if (std::string_view("<>&'\"").contains(byte)) {
      code += fmt::format("&#{};", int{byte});
    } else if (static_cast<unsigned char>(byte) < ' ' && byte != '\n') {
      code += ' ';  // XML, and so a saved chart, cannot hold control characters.
    } else {
      code += byte;
    }
  }
  return code;
}

std::string page(std::string_view title, const Markup& body) {
  return html(R"(<!doctype html>
<html lang='en'>
<meta charset='utf-8'>
<title>{}</title>
<meta name='viewport' content='width=device-width, initial-scale=1'>
<meta http-equiv='Content-Security-Policy' content="default-src 'none'; img-src data:;
 style-src 'unsafe-inline'; script-src 'unsafe-inline'; connect-src 'self'">
<link rel='icon' href='data:,'>
<style>{}{}</style>
<main>{}</main>
<footer>convnet {}</footer>
<script>{}{}{}</script>
</html>
)",
              title, asset(assets::chart_css), asset(assets::page_css), body, version(),
              asset(assets::page_js), asset(assets::tables_js), asset(assets::save_svg_js))
      .code;
}

Markup live_notice() {
  return html(
      "<p class='notice going' id='live' data-written='{}'>This page reloads itself.</p>"
      "<noscript><meta http-equiv='refresh' content='5'></noscript><script>{}</script>",
      std::time(nullptr), asset(assets::live_js));
}

Markup link(const std::filesystem::path& file, const Markup& content) {
  return file.empty() ? content : html("<a href='{}'>{}</a>", url_of(file), content);
}

Markup section(std::string_view title, const Markup& content) {
  return content.empty() ? content : html("<section><h2>{}</h2>{}</section>\n", title, content);
}

Markup cards(const Markup& content) {
  return content.empty() ? content : html("<div class='cards'>{}</div>", content);
}

Markup card(std::string_view title, const Markup& content, std::string_view caption) {
  if (content.empty()) return content;
  return html("<figure><h3>{}</h3>{}{}</figure>\n", title, content,
              caption.empty() ? Markup{} : html("<figcaption>{}</figcaption>", caption));
}

Markup folded(std::string_view title, const Markup& content) {
  if (content.empty()) return content;
  return html("<details><summary>{}</summary>{}</details>\n", title, content);
}

Markup responsive(const Markup& wide, const Markup& narrow) {
  return html("<div class='wide'>{}</div><div class='narrow'>{}</div>", wide, narrow);
}

Markup fact(std::string_view name, std::string_view value, std::string_view remark) {
  return html("<div><dt>{}</dt><dd><b>{}</b>{}</dd></div>", name, value, remark);
}

Markup notice(const Markup& content) { return html("<p class='notice'>{}</p>", content); }

Markup notice(std::string_view text) { return notice(html("{}", text)); }

Markup table(const std::vector<std::vector<Markup>>& rows, std::string_view alignment,
             std::size_t footers) {
  Markup code = html("<thead>");
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (row == 1) code += html("<tbody>");
    if (row + footers == rows.size()) code += html("<tfoot>");
    code += html("<tr>");
    for (std::size_t column = 0; column < rows[row].size(); ++column) {
      code +=
          html("<{}{}>{}", row == 0 ? "th" : "td",
               alignment.at(column) == '<' ? html(" class='text'") : Markup{}, rows[row][column]);
    }
  }
  return html("<div class='table' tabindex='0'><table>{}</table></div>", code);
}

Markup table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
             std::size_t footers) {
  std::vector<std::vector<Markup>> cells;
  cells.reserve(rows.size());
  for (const auto& row : rows) cells.push_back(as_markup(row));
  return table(cells, alignment, footers);
}

std::vector<Markup> as_markup(const std::vector<std::string>& texts) {
  std::vector<Markup> cells;
  cells.reserve(texts.size());
  for (const std::string& text : texts) cells.push_back(html("{}", text));
  return cells;
}

}  // namespace convnet::report
