#pragma once

#include <string>

#include "convnet/data/load.h"
#include "convnet/train/run_data.h"

namespace convnet::cli {

/// Tells standard error what loading decided, left out or did not recognise.
void print_notes(const Data& data);
/// The data's name and counts on one line, then those notes and what dividing decided.
std::string data_summary(const RunData& data);
void print_data_summary(const RunData& data);

}  // namespace convnet::cli
