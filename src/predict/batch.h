#pragma once

#include <span>
#include <string>
#include <vector>

#include "convnet/core/function_ref.h"
#include "convnet/data/dataset.h"
#include "convnet/io/array_view.h"
#include "predict/input.h"

// From a program's array or list of files to the bytes that a Scorer takes.
namespace convnet {

/// Pictures as a model takes them, and what a user should hear of how they became so.
struct PreparedPictures {
  Dataset data;
  std::vector<std::string> notes;
};

/// Gives an array that holds one picture the axis that counts pictures. Refuses one that could be
/// either a picture or rows of pixels.
ArrayView as_batch(ArrayView array, Shape input);

/// As the model's training pictures were prepared. Bytes that need no change stay where they lie.
PreparedPictures prepare_array(const ArrayView& batch, const Model& model, Fitting fitting,
                               Team& team);
/// As convnet-predict does with the same files.
PreparedPictures prepare_files(std::span<const std::string> files, const Model& model,
                               Fitting fitting, Team& team);

/// Hands `visit` the pictures' bytes and the place of the first, in stretches that are soon done.
/// Each picture has the place in a scorer's batch that it would have in one call for all.
void for_each_stretch(const Dataset& data, const Architecture& architecture,
                      FunctionRef<void(Index first, std::span<const std::uint8_t> pixels)> visit);

}  // namespace convnet
