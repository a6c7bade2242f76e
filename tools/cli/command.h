#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/positional_options.hpp>
#include <boost/program_options/variables_map.hpp>

namespace convnet::cli {

namespace po = boost::program_options;

/// Exit statuses. A command that a signal stops gives `stopped` plus the signal's number.
enum Status { done = 0, failed = 1, bad_input = 2, diverged = 3, stopped = 128 };

/// What --help says above and below the options.
struct Help {
  std::string_view name;
  /// What follows the name; one line for each form.
  std::vector<std::string_view> usage;
  std::string_view summary;
  std::vector<std::string_view> examples;
};

/// A command line, with --help, --version and the one handler that turns errors into statuses.
class Command {
 public:
  explicit Command(Help help);

  /// Declares options, in Boost.Program_options' chained form.
  po::options_description_easy_init options() { return options_.add_options(); }
  /// Collects the arguments that are not options.
  void operands(std::vector<std::string>& target);
  /// Declares --threads. `target` starts as the default.
  void threads_option(int& target);
  /// Declares --json.
  void json_option(bool& target);

  /// Whether the user typed this option. Valid inside run's `body`.
  bool given(const std::string& option) const;

  /// Parses the arguments, then calls `body` and returns its exit status.
  int run(int argc, char** argv, const std::function<int()>& body);

 private:
  bool offers(const std::string& option) const;
  std::string option_hint(std::string_view typed) const;
  void print_help() const;

  Help help_;
  po::options_description options_;
  std::vector<std::string>* operands_ = nullptr;
  po::variables_map values_;
};

}  // namespace convnet::cli
