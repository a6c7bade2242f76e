#pragma once

#include <optional>
#include <string>

#include "convnet/core/team.h"
#include "convnet/model/architecture.h"
#include "convnet/model/config.h"
#include "convnet/model/parameters.h"

namespace convnet {

/// Spells out blocks and repeats, and resolves every size. Refuses a network that does not come to
/// 1 x 1 x classes, and says what would.
Architecture build_architecture(const Config& config, Shape input, int classes);

/// The same layers on a picture of another size. Its Parameters are laid out alike. Kernels keep
/// their size, so global pooling and dense layers slide, and give a map for each class.
Architecture with_input(const Architecture& architecture, Extent picture);
/// How many pixels apart the cells of that map lie: each such step added to the input adds a cell.
/// Nothing if maps of different strides are added, which fit only at the network's own size.
std::optional<Extent> sliding_stride(const Architecture& architecture);
/// If not, a cell of that map equals the scores of its window cut out alone. If so, it sees the
/// window's surroundings where the network was trained on zeros.
bool has_padding(const Architecture& architecture);

/// The initial weights: a function of the layers and `init_seed` alone. Biases start at zero and
/// batch norm as the identity. `init = whiten` needs pictures, so here it is `lecun`; initial_model
/// has them.
Parameters initial_parameters(const Config& config, const Architecture& architecture, Team& team);

/// Trainable numbers, as PyTorch counts them.
Index parameter_count(const Layer& layer);
Index parameter_count(const Architecture& architecture);
/// For one image, forward, by the direct algorithm.
Index multiply_adds(const Architecture& architecture);

/// A line a layer, with shapes, parameters and multiply-adds, then the totals.
std::string layer_table(const Architecture& architecture);

}  // namespace convnet
