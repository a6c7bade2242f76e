#pragma once

#include <span>
#include <vector>

#include "convnet/core/function_ref.h"
#include "convnet/data/load.h"
#include "convnet/train/evaluation.h"

// Metrics a stretch of samples at a time. With thousands of classes, all the scores at once would
// take far more memory than the pictures and the model together.
namespace convnet {

/// The scores of `count` samples from `first`. It may be asked twice for the same ones.
using ScoreSource = FunctionRef<std::vector<float>(Index first, Index count)>;

/// How many samples' scores are held at once.
Index samples_per_stretch(Index classes);

/// A `stretch` of 0 is samples_per_stretch.
Evaluation evaluate(ScoreSource scores, std::span<const std::int32_t> labels,
                    std::span<const std::string> classes,
                    std::span<const std::string> unknown_classes, Team& team, int top_k = 5,
                    Index stretch = 0);

/// Turns each mistake's place among `samples` into its SampleId, and names its file.
void identify_mistakes(Evaluation& evaluation, const Data& source, const Dataset& part,
                       std::span<const SampleId> samples);

/// The most confident first.
std::vector<Mistake> surest_mistakes(const Evaluation& evaluation, Index most);

bool far_from_even(const Evaluation& evaluation);

/// The balanced accuracy with its baseline and the class that is found least, on one line.
std::string balanced_text(const Evaluation& evaluation);

/// Whether the mistakes have been given files.
bool names_files(const Evaluation& evaluation);

/// The accuracy on the samples without a flag; empty if there are none.
std::optional<double> accuracy_without(const Evaluation& evaluation,
                                       const std::vector<bool>& left_out);

/// A sentence, without its full stop, on a part that is scored whole.
std::string overlap_text(Index overlap, Index total, std::optional<double> accuracy_unseen);

/// The rows and columns of the confusion matrix for these classes, however many others there are.
std::vector<std::vector<Index>> confusion_among(const Evaluation& evaluation,
                                                std::span<const Index> classes);

/// How mistakes_csv starts.
constexpr std::string_view mistakes_header = "index,actual,predicted,probability";

}  // namespace convnet
