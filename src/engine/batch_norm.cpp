#include "engine/batch_norm.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace convnet::engine {

BatchNorm::BatchNorm(Context& context, Index layer)
    : context_(context),
      layer_(layer),
      shape_(context.architecture.shape(layer + 1)),
      inverse_deviation_(shape_.channels),
      mean_(shape_.channels),
      gain_(mean_),
      offset_(mean_),
      correction_gain_(mean_),
      correction_offset_(mean_) {
  if (learns()) {
    sums_.assign(context.strategy.batching.count, {mean_, inverse_deviation_, inverse_deviation_});
  } else {
    // Every copy of a preparation would write the same numbers, so the first alone does.
    Routine routine = for_channels("batch norm", &BatchNorm::take_running_statistics);
    routine.run = [run = routine.run](const Microbatch& copy, Range pieces) {
      if (copy.index == 0) run(copy, pieces);
    };
    context.pass.add_preparation(std::move(routine));
  }
}

Routine BatchNorm::for_channels(std::string_view name, void (BatchNorm::*body)(Index)) {
  // A piece takes whole cache lines of the results, and at least a microsecond.
  const Partition channels(shape_.channels, shape_.channels * std::ssize(sums_) / 256, 16);
  return routine_over(name, channels, [=, this](const Microbatch& /*micro*/, Range some) {
    for (Index channel = some.begin; channel < some.end; ++channel) (this->*body)(channel);
  });
}

double BatchNorm::bias(Index channel) const {
  return context_.slices[layer_].bias.size > 0 ? value(&LayerSlices::bias, channel) : 0;
}

Index BatchNorm::microbatches() const {
  return ceil_div(context_.images, context_.strategy.batching.images);
}

double BatchNorm::count(Range images) const {
  return static_cast<double>(images.within({0, context_.images}).size() * shape_.area());
}

void BatchNorm::normalize(Index c, double mean, double variance) {
  inverse_deviation_[c] = 1 / std::sqrt(variance + batch_norm_epsilon);
  mean_[c] = mean;
  gain_[c] = value(&LayerSlices::scale, c) * inverse_deviation_[c];
  offset_[c] = value(&LayerSlices::shift, c) - mean * gain_[c];
}

void BatchNorm::take_running_statistics(Index c) {
  normalize(c, value(&LayerSlices::running_mean, c) - bias(c),
            value(&LayerSlices::running_variance, c));
}

void BatchNorm::measure(const Microbatch& micro, Matrix input, Range channels) {
  Sums& sums = sums_[micro.index];
  const Index first = channels.begin;
  for (Index c = first; c < channels.end; ++c) sums.centre[c] = input.at(input.rows / 2, c);
  centred_sums(input.take_columns(channels), &sums.centre[first], &sums.first[first],
               &sums.second[first]);
}

void BatchNorm::add_statistics() {
  context_.add_whole_batch(for_channels("batch statistics", &BatchNorm::combine));
}

void BatchNorm::combine(Index c) {
  const Index used = microbatches();
  const auto count_in = [&](Index micro) {
    return count(Range{micro, micro + 1}.times(context_.strategy.batching.images));
  };
  const double all = count({0, context_.images});
  double mean = 0;
  for (Index i = 0; i < used; ++i) mean += sums_[i].first[c] + count_in(i) * sums_[i].centre[c];
  mean /= all;
  double squares = 0;
  for (Index i = 0; i < used; ++i) {
    const double moved = sums_[i].centre[c] - mean;
    squares += sums_[i].second[c] + moved * (2 * sums_[i].first[c] + count_in(i) * moved);
  }
  squares = std::max(squares, 0.0);
  normalize(c, mean, squares / all);

  // One value has no variance to learn from.
  if (all < 2) return;
  const auto follow = [&](Slice LayerSlices::* running, double latest) {
    float& estimate = value(running, c);
    estimate += context_.architecture.layers()[layer_].batch_norm_momentum * (latest - estimate);
  };
  follow(&LayerSlices::running_mean, mean + bias(c));
  follow(&LayerSlices::running_variance, squares / (all - 1));
}

GradientSums BatchNorm::gradient_sums(const Microbatch& micro, Range channels) {
  Sums& sums = sums_[micro.index];
  return {&sums.first[channels.begin], &mean_[channels.begin], &sums.second[channels.begin]};
}

void BatchNorm::add_gradients() {
  context_.add_whole_batch(for_channels("batch statistics", &BatchNorm::combine_gradients));
}

void BatchNorm::combine_gradients(Index c) {
  double sum = 0;
  double moment = 0;
  for (const Sums& sums : std::span(sums_).first(microbatches())) {
    sum += sums.first[c];
    moment += sums.second[c] * inverse_deviation_[c];
  }
  Parameters& gradient = context_.gradient.total();
  const LayerSlices& slices = context_.slices[layer_];
  gradient[slices.shift][c] = sum;
  gradient[slices.scale][c] = moment;
  if (slices.bias.size > 0) gradient[slices.bias][c] = 0;
  const double all = count({0, context_.images});
  correction_gain_[c] = -gain_[c] * inverse_deviation_[c] * moment / all;
  correction_offset_[c] = -gain_[c] * sum / all;
}

void BatchNorm::backward(Matrix input, Matrix gradient) const {
  batch_norm_backward(gradient, gain_.data(), input.data, mean_.data(),
                      {correction_gain_.data(), correction_offset_.data()});
}

}  // namespace convnet::engine
