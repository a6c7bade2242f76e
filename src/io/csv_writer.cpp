#include "io/csv_writer.h"

#include "core/text.h"

namespace convnet {

namespace {

bool runs_as_formula(std::string_view text) {
  const std::size_t start = text.find_first_not_of(' ');
  if (start == text.npos || !std::string_view("=+-@\t\r").contains(text[start])) {
    return false;
  }
  return !number_in(text.substr(start));
}

}  // namespace

std::string csv_field(std::string_view text) {
  std::string field = runs_as_formula(text) ? "'" : "";
  // Spreadsheets in some locales split at semicolons and tabs.
  if (text.find_first_of(",;\t\"\r\n") == text.npos) return field.append(text);
  for (const char letter : text) field.append(letter == '"' ? 2 : 1, letter);
  return '"' + field + '"';
}

std::string csv_row(std::span<const std::string> fields) {
  std::string row;
  for (const std::string& field : fields) {
    if (&field != fields.data()) row += ',';
    row += csv_field(field);
  }
  return row + '\n';
}

}  // namespace convnet
