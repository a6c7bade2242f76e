#include "cli/command.h"

#include <fcntl.h>

#include <cstdio>
#include <iostream>
#include <new>
#include <utility>

#include <boost/program_options/parsers.hpp>

#include "cli/completion.h"
#include "cli/man_page.h"
#include "cli/note.h"
#include "cli/stop_signals.h"
#include "convnet/core/error.h"
#include "convnet/core/team.h"
#include "convnet/model/config.h"
#include "core/allowance.h"
#include "core/spelling.h"
#include "core/version.h"

namespace convnet::cli {

Command::Command(Help help) : help_(std::move(help)), options_("Options", 100) {}

void Command::operands(std::vector<std::string>& target) { operands_ = &target; }

void Command::threads_option(int& target) {
  target = default_threads();
  options()("threads", po::value(&target)->value_name("N"),
            "threads to use (default: OMP_NUM_THREADS, else the processors available); "
            "results do not depend on it");
}

void Command::json_option(bool& target) {
  options()("json", po::bool_switch(&target), "print the result as one JSON object");
}

bool Command::given(const std::string& option) const {
  return values_.contains(option) && !values_[option].defaulted();
}

bool Command::offers(const std::string& option) const {
  return options_.find_nothrow(option, false) != nullptr;
}

std::string Command::option_hint(std::string_view typed) const {
  typed = typed.substr(0, typed.find('='));
  typed.remove_prefix(std::min(typed.find_first_not_of('-'), typed.size()));
  std::vector<std::string_view> known;
  for (const auto& option : options_.options()) known.emplace_back(option->long_name());
  if (const auto close = closest(typed, known)) return fmt::format("did you mean '--{}'?", *close);
  if (const auto key = setting_named(typed); key && offers("set"))
    return fmt::format("write --set {}=VALUE", *key);
  return fmt::format("see {} --help", help_.name);
}

void Command::print_help() const {
  const char* lead = "Usage:";
  for (const std::string_view form : help_.usage) {
    std::cout << std::exchange(lead, "      ") << ' ' << help_.name << ' ' << form << '\n';
  }
  std::cout << '\n' << help_.summary << "\n\n" << options_ << "\nExamples:\n";
  for (const std::string_view example : help_.examples) std::cout << "  " << example << '\n';
}

int Command::run(int argc, char** argv, const std::function<int()>& body) {
  // The next file opened would take a closed stream's number, and get its text.
  for (const int stream : {0, 1, 2}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  const auto fail = [this](std::string_view message, Status status) {
    note("{}: {}\n", help_.name, message);
    return status;
  };
  const auto finish = [&](int status, std::string_view text = "") -> int {
    std::cout << text;
    if (std::cout.flush() && std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return fail("could not write the result to standard output", failed);
  };
  try {
    options()("help,h", "show this help")("version", "show the version");
    // These two serve the build and the shell, so --help leaves them out.
    const std::string_view first = argc > 1 ? argv[1] : "";
    if (first == "--man" && argc == 2) return finish(done, man_page(help_, options_));
    if (first == "--complete" && argc == 4) {
      return finish(done, complete_line(help_, options_, argv[2], argv[3]));
    }
    // Abbreviations would change their meaning whenever an option is added.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser(argc, argv).options(options_).style(style).run();
    po::store(parsed, values_);
    int status = done;
    if (given("help")) {
      print_help();
    } else if (given("version")) {
      std::cout << help_.name << ' ' << version() << '\n';
    } else {
      auto operands = po::collect_unrecognized(parsed.options, po::include_positional);
      if (operands_ != nullptr) {
        *operands_ = std::move(operands);
      } else if (!operands.empty()) {
        const bool lacks_arch = offers("arch") && !given("arch");
        throw po::error(fmt::format("unexpected argument '{}'{}", operands.front(),
                                    lacks_arch ? "; a config goes after --arch" : ""));
      }
      po::notify(values_);
      status = body();
    }
    return finish(status);
  } catch (const po::unknown_option& error) {
    return fail(fmt::format("{}; {}", error.what(), option_hint(error.get_option_name())),
                bad_input);
  } catch (const po::error& error) {
    return fail(fmt::format("{}; see {} --help", error.what(), help_.name), bad_input);
  } catch (const InputError& error) {
    return fail(error.what(), bad_input);
  } catch (const Stopped&) {
    return stopped_status();
  } catch (const std::bad_alloc&) {
    return fail(fmt::format("out of memory: the job needs more than the {} available to it",
                            format_bytes(static_cast<double>(available_memory()))),
                failed);
  } catch (const std::exception& error) {
    return fail(error.what(), failed);
  }
}

}  // namespace convnet::cli
