#include "cli/completion.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>
#include <vector>

#include "cli/candidates.h"
#include "core/text.h"

namespace convnet::cli {
namespace {

/// With quotes and backslashes taken off, as the shell would. The last word is the one at the end
/// of the line, and may be empty or have an open quote.
std::vector<std::string> unquoted_words(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (letter == '\\' && quote != '\'') {
      words.back() += line.substr(++at, 1);
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else if (quote != 0 || (letter != ' ' && letter != '\t' && letter != '\n')) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

/// By the first usage, such as "MODEL INPUT... [options]". Empty if there are fewer operands.
std::string operand_name(const Help& help, std::size_t position) {
  std::istringstream form{std::string(help.usage.front())};
  for (std::string word; form >> word; --position) {
    const bool repeats = word.contains("...");
    std::erase_if(word,
                  [](char letter) { return letter == '[' || letter == ']' || letter == '.'; });
    if (word.starts_with('-') || lower_case(word) == "options") break;
    if (position == 0 || repeats) return word;
  }
  return "";
}

/// Empty unless `word` is an option that takes a value.
std::string value_name_of(const po::options_description& options, std::string_view word) {
  if (!word.starts_with("--") || word == "--") return "";
  const auto* option = options.find_nothrow(std::string(word.substr(2)), false);
  return option == nullptr ? "" : option->format_parameter();
}

Candidates option_names(const po::options_description& options) {
  Candidates names;
  for (const auto& option : options.options()) names.words.insert("--" + option->long_name());
  return names;
}

/// For the last of `words`.
Candidates candidates_at_end(const Help& help, const po::options_description& options,
                             std::vector<std::string> words) {
  const std::string typed = std::move(words.back());
  words.pop_back();
  std::map<std::string, std::string> values;
  std::size_t operands = 0;
  std::string awaiting;
  for (std::size_t at = 1; at < words.size(); ++at) {
    const std::string& word = words[at];
    const std::size_t equals = word.find('=');
    if (!awaiting.empty()) {
      values[std::exchange(awaiting, "")] = word;
    } else if (word == "--") {
      return candidates_for("FILE", typed, {});
    } else if (!word.starts_with('-')) {
      ++operands;
    } else if (equals != std::string::npos) {
      values[word.substr(0, equals)] = word.substr(equals + 1);
    } else if (!value_name_of(options, word).empty()) {
      awaiting = word;
    }
  }
  const SettingScope scope{.config = values[values.contains("--arch") ? "--arch" : "--resume"],
                           .in_plan = operand_name(help, 0) == "PLAN"};
  if (!awaiting.empty()) return candidates_for(value_name_of(options, awaiting), typed, scope);
  if (!typed.starts_with('-')) {
    const std::string operand = operand_name(help, operands);
    return operand.empty() ? option_names(options) : candidates_for(operand, typed, scope);
  }
  const std::size_t equals = typed.find('=');
  if (equals == std::string::npos) return option_names(options);
  return candidates_for(value_name_of(options, typed.substr(0, equals)), typed.substr(equals + 1),
                        scope)
      .after(typed.substr(0, equals + 1));
}

}  // namespace

std::string complete_line(const Help& help, const po::options_description& options,
                          std::string_view line, std::string_view replaced) {
  const std::vector<std::string> words = unquoted_words(line);
  const Candidates candidates = candidates_at_end(help, options, words);
  // Bash also breaks words at = and :, and replaces only the last piece.
  if (line.ends_with(replaced)) line.remove_suffix(replaced.size());
  const std::size_t kept = std::min(unquoted_words(line).back().size(), words.back().size());

  std::string answer;
  bool is_unfinished = false;
  for (const std::string& word : candidates.words) {
    if (!word.starts_with(words.back())) continue;
    answer += word.substr(kept) + '\0';
    is_unfinished = is_unfinished || word.ends_with('.') || word.ends_with('=');
  }
  const char* manner = candidates.paths == Paths::any       ? "-o filenames -o default"
                       : candidates.paths == Paths::folders ? "-o dirnames"
                       : is_unfinished                      ? "-o nospace"
                                                            : "";
  return manner + ('\0' + answer);
}

}  // namespace convnet::cli
