#pragma once

#include <string>

#include "sweep/out_of_fold.h"
#include "sweep/tuning.h"

namespace convnet {

struct Results {
  Summary summary;
  std::string runs_csv;
  Suspects suspects;
};

/// All from one reading of the confirmation runs, so they agree even while more finish.
Results gather_results(const Design& design, Ledger& ledger, const Tuning& tuning, Team& team);

}  // namespace convnet
