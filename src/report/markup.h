#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <fmt/format.h>

#include "report/labels.h"

namespace convnet::report {

/// Finished HTML or SVG. Text gets into it only through html(), which escapes it.
struct Markup {
  std::string code;

  bool empty() const { return code.empty(); }
  Markup& operator+=(const Markup& more) {
    code += more.code;
    return *this;
  }
  friend Markup operator+(Markup first, const Markup& second) { return std::move(first += second); }
};

std::string escape(std::string_view text);

template <typename T>
auto as_code(const T& value) {
  if constexpr (std::is_same_v<T, Markup>) {
    return std::string_view(value.code);
  } else if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else {
    return escape(value);
  }
}

/// Like fmt::format, but every argument that is not a number or Markup is escaped.
template <typename... Args>
Markup html(fmt::format_string<decltype(as_code(std::declval<Args>()))...> format, Args&&... args) {
  return {fmt::format(format, as_code(args)...)};
}

/// A page in the project's style, which may load nothing from anywhere.
std::string page(std::string_view title, const Markup& body);
/// Part of a page whose file is being kept current: it reloads the page, and says how old that is.
Markup live_notice();

/// A link to a file, by its path from the page's folder. Without a file it is just its content.
Markup link(const std::filesystem::path& file, const Markup& content);

// Each of the next four is empty if its content is.

Markup section(std::string_view title, const Markup& content);
/// Cards side by side, as many as fit.
Markup cards(const Markup& content);
Markup card(std::string_view title, const Markup& content, std::string_view caption = {});
/// Closed until the reader opens it.
Markup folded(std::string_view title, const Markup& content);

/// One drawing for wide screens and another for phones.
Markup responsive(const Markup& wide, const Markup& narrow);
/// A large figure with its name above and a remark below.
Markup fact(std::string_view name, std::string_view value, std::string_view remark = {});
Markup notice(std::string_view text);
Markup notice(const Markup& content);
/// The first row is the header, and the last `footers` stay last when the reader sorts the rest.
/// `alignment` has '<' or '>' for each column.
Markup table(const std::vector<std::vector<Markup>>& rows, std::string_view alignment,
             std::size_t footers = 0);
Markup table(const std::vector<std::vector<std::string>>& rows, std::string_view alignment,
             std::size_t footers = 0);
std::vector<Markup> as_markup(const std::vector<std::string>& texts);

}  // namespace convnet::report
