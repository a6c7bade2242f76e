#include "engine/epilogue.h"

#include <algorithm>

#include "engine/dropout.h"
#include "engine/kernels/copy.h"

namespace convnet::engine {
namespace {

bool is_piecewise_linear(Activation activation) {
  return activation == Activation::linear || activation == Activation::relu ||
         activation == Activation::leaky_relu;
}

}  // namespace

Epilogue::Epilogue(Context& context, Index index)
    : context_(context),
      index_(index),
      layer_(context.architecture.layers()[index]),
      pieces_(context.strategy.batching.pieces_for(element_work * layer_.output.size())) {
  if (layer_.batch_norm) batch_norm_.emplace(context, index);
  if (!waits()) added_ = read_added();
  input_ = context.reserve(index + 1);
  if (waits()) return;
  const bool keeps_both =
      context.strategy.has_gradient[index + 1] && traits_of(layer_.activation).slope_needs_x;
  activated_ = keeps_both ? context.reserve(index + 1) : input_;
}

template <typename Body>
void Epilogue::add_by_pixels(std::string_view name, Body body) {
  context_.pass.add(routine_over(
      name, {layer_.output.area(), pieces_},
      [=](const Microbatch& micro, Range pixels) { body(micro, pixels.times(micro.images)); }));
}

template <typename Body>
void Epilogue::add_by_channels(std::string_view name, Body body) {
  // Sums must not depend on the cuts, and across rows they do unless each cut ends a vector.
  const bool can_cut = input_.planar || layer_.output.channels % 16 == 0;
  const Partition channels(layer_.output.channels, can_cut ? pieces_ : 1, input_.planar ? 1 : 16);
  context_.pass.add(routine_over(name, channels, body));
}

Epilogue::Maybe Epilogue::read_added() {
  return layer_.add ? Maybe(context_.read(*layer_.add)) : std::nullopt;
}

void Epilogue::keep(std::initializer_list<Maybe> maps) {
  for (const Maybe& map : maps) {
    if (map) context_.keep(*map);
  }
}

Affine Epilogue::affine(const Microbatch& micro, const Maybe& added, Index row,
                        Range channels) const {
  Affine affine;
  if (batch_norm_) {
    affine = batch_norm_->affine(channels);
  } else if (layer_.bias) {
    affine.shift = &context_.tensor(index_, &LayerSlices::bias)[channels.begin];
  }
  if (added) affine.added = &added->of(micro).at(row, channels.begin);
  return affine;
}

void Epilogue::activate_block(const Microbatch& micro, const Maybe& added, const FeatureMap& to,
                              Range rows, Range channels) const {
  activate(layer_.activation, affine(micro, added, rows.begin, channels),
           input_.of(micro).block(rows, channels), &to.of(micro).at(rows.begin, channels.begin));
}

void Epilogue::finish(const Microbatch& micro, Range rows, Range channels) const {
  const bool changes =
      layer_.bias || batch_norm_ || added_ || layer_.activation != Activation::linear;
  if (changes && !waits()) activate_block(micro, added_, activated_.value(), rows, channels);
}

FeatureMap Epilogue::add_activation() {
  const Maybe added = read_added();
  const FeatureMap output = context_.reserve(index_ + 1);
  add_by_pixels("activation", [=, this](const Microbatch& micro, Range rows) {
    activate_block(micro, added, output, rows, {0, layer_.output.channels});
  });
  keep({input_, added});
  return output;
}

void Epilogue::add_forward() {
  keep({input_, added_, activated_});
  const bool drops = context_.strategy.training && layer_.dropout > 0;
  if (waits()) {
    BatchNorm& norm = batch_norm_.value();
    add_by_channels("batch norm", [&norm, input = input_](const Microbatch& micro, Range some) {
      norm.measure(micro, input.of(micro), some);
    });
    norm.add_statistics();
    // The input must be kept in any case, and a rectifier takes less time than reading its result.
    if (is_piecewise_linear(layer_.activation) && !layer_.add && !drops) {
      return context_.publish(index_ + 1, [this] { return add_activation(); });
    }
    activated_ = add_activation();
  }
  FeatureMap output = activated_.value();
  if (drops) {
    output = context_.reserve(index_ + 1);
    add_dropout(context_, index_, output, activated_.value());
    keep({activated_});
  }
  context_.publish(index_ + 1, output);
}

void Epilogue::add_backward(const FeatureMap& gradient) {
  if (layer_.dropout > 0) add_dropout(context_, index_, gradient, gradient);
  add_activation_backward(gradient);
  if (!batch_norm_) return;
  BatchNorm& norm = *batch_norm_;
  // With fixed statistics the input does not enter the result, so any finite numbers serve.
  const FeatureMap input = norm.learns() ? input_ : gradient;
  if (norm.learns()) norm.add_gradients();
  add_by_pixels("batch norm gradient", [=, &norm](const Microbatch& micro, Range rows) {
    norm.backward(input.of(micro).take_rows(rows), gradient.of(micro).take_rows(rows));
  });
  keep({input});
}

void Epilogue::add_activation_backward(const FeatureMap& gradient) {
  const bool curved = layer_.activation != Activation::linear;
  std::optional<GradientParts::Tensor> bias;
  if (layer_.bias && !batch_norm_ && context_.strategy.learns[index_]) {
    bias = context_.gradient.reserve(context_.slices[index_].bias);
  }
  if (!curved && !bias && !waits() && !layer_.add) return;

  const bool from_input = curved && (!activated_ || traits_of(layer_.activation).slope_needs_x);
  const Maybe input = from_input || waits() ? Maybe(input_) : std::nullopt;
  const Maybe added = from_input ? read_added() : std::nullopt;
  const Maybe output = curved ? activated_ : std::nullopt;
  const auto of_added = layer_.add ? context_.gradient_target(*layer_.add) : std::nullopt;
  const Index sums_step = staggered(layer_.output.channels);
  if (!waits()) bias_sums_.resize(context_.strategy.batching.count * sums_step);

  add_by_channels("activation gradient", [=, this](const Microbatch& micro, Range some) {
    const auto first_of = [&](const Maybe& map) {
      return map ? &map->of(micro).at(0, some.begin) : nullptr;
    };
    const Matrix values = gradient.of(micro).take_columns(some);
    const GradientSums sums = waits()
                                  ? batch_norm_->gradient_sums(micro, some)
                                  : GradientSums{&bias_sums_[micro.index * sums_step + some.begin]};
    activate_backward(layer_.activation, affine(micro, added, 0, some), first_of(input),
                      first_of(output), values, sums);
    if (bias) {
      std::copy_n(sums.sums, some.size(), &context_.gradient.part(*bias, micro.index)[some.begin]);
    }
    if (of_added) copy_alike(of_added->map.of(micro).take_columns(some), values, of_added->write);
  });
  keep({input, added, output});
}

}  // namespace convnet::engine
