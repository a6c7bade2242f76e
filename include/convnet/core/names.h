#pragma once

#include <array>
#include <cstddef>
#include <string_view>

/// Turns an entry's bracketed list, which a macro takes as one argument, into an initialiser.
#define CONVNET_BRACED(...) {__VA_ARGS__}

namespace convnet {

/// How configs, files and messages spell an enumeration's values, in their order. Specialise it
/// beside the enumeration.
template <typename Enumeration>
inline constexpr std::array<std::string_view, 0> names_of{};

template <typename... Names>
constexpr std::array<std::string_view, sizeof...(Names)> name_list(Names... names) {
  return {names...};
}

template <typename T>
concept Named = !names_of<T>.empty();

template <Named Enumeration>
constexpr std::string_view to_string(Enumeration value) {
  return names_of<Enumeration>.at(static_cast<std::size_t>(value));
}

template <Named Enumeration>
constexpr auto every() {
  std::array<Enumeration, names_of<Enumeration>.size()> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<Enumeration>(i);
  return values;
}

}  // namespace convnet
