#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "conversions.h"
#include "convnet/train/scorer.h"

namespace convnet::python {

/// A model with the scorers that it has needed so far. Planning one takes far longer than scoring
/// a picture. Each serves one call at a time, so threads that share a model never wait for it.
class ScoringModel {
 public:
  struct Planned {
    Planned(const Model& model, int threads, Index batch_size)
        : batch_size(batch_size), team(threads), scorer(model, team, batch_size) {}

    Index batch_size;
    Team team;
    Scorer scorer;
  };

  explicit ScoringModel(Model model) : model_(std::move(model)) {}
  ScoringModel(ScoringModel&&) = default;
  ScoringModel(const ScoringModel&) = delete;

  const Model& model() const { return model_; }

  // The GIL guards these two, so a fork never finds them locked.
  /// Null if there is no such scorer at rest.
  std::unique_ptr<Planned> take(int threads, Index batch_size);
  void give_back(std::unique_ptr<Planned> planned) { idle_.push_back(std::move(planned)); }

 private:
  Model model_;
  std::vector<std::unique_ptr<Planned>> idle_;
};

void bind_models(nb::module_& module);

}  // namespace convnet::python
