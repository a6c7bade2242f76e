#pragma once

#include <string>
#include <vector>

#include "sweep/summary.h"

namespace convnet {

struct Table {
  std::string title;
  /// '<' or '>' for each column.
  std::string alignment;
  /// The first is the header.
  std::vector<std::vector<std::string>> rows;
};

/// The main one.
Table arms_table(const Summary& summary);
Table comparisons_table(const Summary& summary);
Table effects_table(const Summary& summary);
Table recall_table(const OutOfFold& finding);
Table suspects_table(const OutOfFold& finding, std::size_t most);

/// Those that have any rows. In brief: the main one, verdicts too many for sentences, and the first
/// suspects.
std::vector<Table> tables_of(const Summary& summary, bool in_full = true);

/// "0.42", "12.3" or "1,234".
std::string seconds_text(std::optional<double> seconds);

}  // namespace convnet
