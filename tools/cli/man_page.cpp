#include "cli/man_page.h"

#include <algorithm>
#include <sstream>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/program_options/cmdline.hpp>

#include "core/text.h"
#include "core/version.h"

namespace convnet::cli {
namespace {

/// One line of plain text. Roff would make typographic marks of these, which no shell takes.
std::string roff(std::string_view text) {
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        line += "\\e";
        break;
      case '-':
        line += "\\-";
        break;
      case '\'':
        line += "\\(aq";
        break;
      case '"':
        line += "\\(dq";
        break;
      case '`':
        line += "\\(ga";
        break;
      case '~':
        line += "\\(ti";
        break;
      case '^':
        line += "\\(ha";
        break;
      case '\n':
        line += ' ';
        break;
      default:
        line += letter;
    }
  }
  return line;
}

std::string bold(std::string_view text) { return fmt::format("\\fB{}\\fR", roff(text)); }
std::string italic(std::string_view text) { return fmt::format("\\fI{}\\fR", roff(text)); }

/// The summary's first clause, for whatis and apropos.
std::string purpose_line(std::string_view summary) {
  std::string line = roff(summary) + ' ';
  for (const char* mark : {". ", ", ", ": ", "; "})
    line.resize(std::min(line.find(mark), line.size()));
  return lower_case(line.substr(0, 1)) + line.substr(1);
}

/// Options in bold and values in italics, with their brackets and dots left plain.
std::string synopsis_line(std::string_view name, std::string_view form) {
  std::string line = bold(name);
  std::istringstream words{std::string(form)};
  for (std::string word; words >> word;) {
    const std::size_t end = word.find_last_not_of("].") + 1;
    const std::size_t start = std::min(word.find_first_not_of('['), end);
    const std::string core = word.substr(start, end - start);
    line += fmt::format(" {}{}{}", word.substr(0, start),
                        core.starts_with('-') ? bold(core) : italic(core), word.substr(end));
  }
  return line;
}

std::string option_entry(const po::option_description& option) {
  std::string term = bold("--" + option.long_name());
  const std::string letter =
      option.canonical_display_name(po::command_line_style::allow_dash_for_short);
  if (letter.starts_with('-')) term = fmt::format("{}, {}", bold(letter), term);
  if (option.semantic()->max_tokens() > 0) term += ' ' + italic(option.format_parameter());
  return fmt::format(".TP\n{}\n{}\n", term, roff(option.description()));
}

std::string exit_statuses() {
  const auto entry = [](Status status, std::string_view meaning) {
    return fmt::format(".TP\n.B {}{}\n{}\n", static_cast<int>(status),
                       status == stopped ? "+N" : "", meaning);
  };
  return entry(done, "Done.") + entry(failed, "Another failure, such as a full disk.") +
         entry(bad_input, "Bad usage or input.") +
         entry(diverged, "The run of " + bold("convnet-train") + " diverged.") +
         entry(stopped, "Stopped by signal N.");
}

std::string other_pages(std::string_view own_name) {
  std::vector<std::string> pages;
  std::istringstream names(CONVNET_COMMANDS);
  for (std::string name; names >> name;) {
    if (name != own_name) pages.push_back(bold(name) + "(1)");
  }
  return fmt::to_string(fmt::join(pages, ",\n"));
}

}  // namespace

std::string man_page(const Help& help, const po::options_description& options) {
  // No date, so that builds repeat. No hyphenation, so that options can be searched for.
  std::string page =
      fmt::format(".TH {} 1 \"\" \"convnet {}\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n",
                  roff(help.name), version());
  page += fmt::format(".SH NAME\n{} \\- {}\n", roff(help.name), purpose_line(help.summary));
  page += ".SH SYNOPSIS\n";
  for (const std::string_view form : help.usage) page += synopsis_line(help.name, form) + "\n.br\n";
  page += fmt::format(".SH DESCRIPTION\n{}\n", roff(help.summary));
  page += ".SH OPTIONS\n";
  for (const auto& option : options.options()) page += option_entry(*option);
  page += ".SH EXIT STATUS\n" + exit_statuses();
  if (options.find_nothrow("data", false) != nullptr) {
    page +=
        ".SH ENVIRONMENT\n.TP\n.B CONVNET_DATA\n"
        "Folders, separated by colons, in which the name of a data set is looked up first.\n";
  }
  page += ".SH EXAMPLES\n.nf\n";
  for (const std::string_view example : help.examples) page += roff(example) + '\n';
  page += fmt::format(".fi\n.SH SEE ALSO\n{}\n.PP\n", other_pages(help.name));
  return page + fmt::format("The full manual starts at {}, under the prefix of the installation.\n",
                            italic("share/doc/convnet/README.md"));
}

}  // namespace convnet::cli
