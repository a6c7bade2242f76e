#pragma once

#include "convnet/core/team.h"
#include "convnet/model/model.h"
#include "convnet/train/run_data.h"

namespace convnet {

/// Sets the filters of a layer that reads the input to the principal components of its windows on
/// these pictures, strongest first and each scaled to a mean square of `gain` squared. The next
/// filters are their negatives, so that a rectifier loses nothing. Any more stay as they are.
void whiten_layer(Model& model, Index index, double gain, const Samples& pictures, Team& team);

}  // namespace convnet
