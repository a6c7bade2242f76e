#include "engine/network.h"

#include <algorithm>
#include <deque>
#include <stdexcept>
#include <utility>

#include "convnet/core/error.h"
#include "engine/dropout.h"
#include "engine/kernels/copy.h"
#include "engine/node.h"
#include "engine/parameter_layout.h"
#include "engine/processor.h"

namespace convnet {

using engine::FeatureMap;
using engine::Matrix;
using engine::Microbatch;
using engine::Range;

namespace {

/// Callers see one image at a time, by row, column, channel. This many cross over together, which
/// fills the cache lines of a planar map.
constexpr Index images_at_once = 16;

enum class Toward { map, list };

/// Copies some images between a map and a list that has them one after another.
void move_images(const FeatureMap& features, const Microbatch& micro, Range images, float* list,
                 Toward toward) {
  const Matrix map = features.of(micro);
  const Shape shape = features.shape;
  float* first = &map.at(images.begin, 0);
  if (features.planar && shape.channels == 1) {
    const Matrix in_map{first, images.size(), shape.area(), micro.images, true};
    const Matrix in_list = Matrix::dense(list, images.size(), shape.area());
    return toward == Toward::map ? copy(in_map, in_list) : copy(in_list, in_map);
  }
  const engine::CopyLoop pixels{shape.area(), micro.images * map.row_step(), shape.channels};
  const engine::CopyLoop pictures{images.size(), map.row_step(), shape.size()};
  const engine::CopyLoop channels{shape.channels, map.column_step(), 1};
  const engine::CopyLoop single{1, 1, 1};
  const auto loops = features.planar ? std::array{channels, pixels, pictures, single}
                                     : std::array{single, pictures, pixels, channels};
  if (toward == Toward::map) return copy_strided(first, list, loops, engine::Write::assign);
  copy_strided(list, first, reversed(loops), engine::Write::assign);
}

std::unique_ptr<engine::Node> make_node(engine::Context& context, Index index) {
  switch (context.architecture.layers()[index].operation) {
    case Operation::max_pooling:
    case Operation::average_pooling:
      return make_pooling(context, index);
    case Operation::convolution:
      break;
  }
  return make_convolution(context, index);
}

Precision available(Precision wanted) {
  if (wanted == Precision::automatic) return has_native_bf16() ? Precision::bf16 : Precision::f32;
  if (wanted == Precision::bf16 && !has_native_bf16()) {
    throw InputError(
        "precision = bf16 needs a processor with AVX512_BF16 or AMX, and this one uses {}; set "
        "net.precision = f32 or auto",
        instruction_set());
  }
  return wanted;
}

engine::Strategy strategy_of(const Architecture& architecture, Network::Mode mode, Index batch_size,
                             Precision precision, const std::vector<bool>& frozen) {
  if (batch_size < 1) throw std::invalid_argument("a batch needs at least one image");
  if (!frozen.empty() && frozen.size() != architecture.layers().size()) {
    throw std::invalid_argument("`frozen` needs an entry for each layer");
  }
  return engine::choose_strategy(architecture, batch_size,
                                 {mode == Network::Mode::training, available(precision), frozen});
}

}  // namespace

struct Network::State : engine::Context {
  /// Compiles the program. Nothing large is allocated until it is bound and run.
  State(const Architecture& graph, engine::Strategy chosen)
      : Context(graph, std::move(chosen)), layout(graph) {
    const FeatureMap input = reserve(0);
    add_exchange("input", std::nullopt, input, true,
                 [this](Index image, std::span<float> pixels, int worker) {
                   (*source)(image, pixels, worker);
                 });
    publish(0, input);
    add_forward();
    if (strategy.training) add_backward();
    pass.place_memory();
  }

  void add_forward() {
    const std::span layers = architecture.layers();
    for (Index index = 0; index < std::ssize(layers); ++index) {
      const FeatureMap input = read(layers[index].from);
      pass.begin_layer(index);
      engine::Epilogue& epilogue = epilogues.emplace_back(*this, index);
      nodes.emplace_back(make_node(*this, index))->add_forward(input, epilogue);
      keep(input);
      epilogue.add_forward();
      if (strategy.training) continue;
      add_exchange("output", read(index + 1), std::nullopt, index + 1 == std::ssize(layers),
                   [=, this](Index image, std::span<float> outputs, int) {
                     (*sink)(index, image, outputs);
                   });
    }
  }

  void add_backward() {
    const MapId last = std::ssize(nodes);
    const FeatureMap scores = read(last);
    gradient_target(last);
    add_exchange(
        "loss", scores, gradient_of(last), true,
        [this](Index image, std::span<float> values, int) { (*criterion)(image, values); });
    // A map's readers all come later, so they have gone backward before the layer that gives it.
    for (MapId map = last; map > 0; --map) {
      const std::optional<FeatureMap> values = gradient_of(map);
      if (!values) continue;
      pass.begin_layer(map - 1);
      epilogues[map - 1].add_backward(*values);
      nodes[map - 1]->add_backward(*values);
      keep(*values);
    }
  }

  void run(Index count) {
    layout.check(parameters());
    images = count;
    pass.run(*team, count);
  }

  /// Adds a routine that takes each image from one map, lets the caller `visit` it, and puts it
  /// into another. One that does not `always` run is for `every_layer`, and gets no memory until
  /// then.
  template <typename Visit>
  void add_exchange(std::string_view name, std::optional<FeatureMap> from,
                    std::optional<FeatureMap> to, bool always, Visit visit) {
    const Index size = (from ? *from : to.value()).shape.size();
    const engine::Partition cuts(
        strategy.batching.images,
        to ? strategy.batching.pieces_for(4 * engine::element_work * size) : 1, images_at_once);
    const Index floats = std::min(images_at_once, strategy.batching.images) * size;
    if (always) pass.reserve_scratch(floats);
    pass.add({name, cuts.parts(), [=, this](const Microbatch& micro, Range pieces) {
                if (!always && !every_layer) return;
                Buffer<float> own(always ? 0 : floats);
                float* list = always ? micro.scratch() : own.data();
                const Range all = cuts[pieces].within({0, micro.images});
                for (Index first = all.begin; first < all.end; first += images_at_once) {
                  const Range some = all.within({first, first + images_at_once});
                  if (from) move_images(*from, micro, some, list, Toward::list);
                  for (Index i = 0; i < some.size(); ++i) {
                    visit(micro.first_image + first + i, std::span(list + i * size, size),
                          micro.worker);
                  }
                  if (to) move_images(*to, micro, some, list, Toward::map);
                }
              }});
    if (from) keep(*from);
  }

  engine::ParameterLayout layout;
  std::vector<std::unique_ptr<engine::Node>> nodes;
  std::deque<engine::Epilogue> epilogues;
  Team* team = nullptr;
  // The arguments of the call in progress.
  const Source* source = nullptr;
  const Sink* sink = nullptr;
  const Criterion* criterion = nullptr;
  bool every_layer = false;
};

Network::Network(const Architecture& architecture, Parameters& parameters, Mode mode,
                 Index batch_size, Team& team, Precision precision, const std::vector<bool>& frozen)
    : Network(architecture, parameters,
              strategy_of(architecture, mode, batch_size, precision, frozen), team) {}

Network::Network(const Architecture& architecture, Parameters& parameters,
                 engine::Strategy strategy, Team& team)
    : state_(std::make_unique<State>(architecture, std::move(strategy))) {
  state_->layout.check(parameters);
  state_->bind(parameters);
  state_->team = &team;
}

Network::~Network() = default;

Index Network::bytes_needed(const Architecture& architecture, Mode mode, Index batch_size,
                            int workers, const std::vector<bool>& frozen, Precision precision) {
  const State state(architecture, strategy_of(architecture, mode, batch_size, precision, frozen));
  const Index gradient = mode == Mode::training ? Parameters::size_for(architecture) : 0;
  return Index{sizeof(float)} * (state.pass.floats_needed(batch_size, workers) + gradient +
                                 state.gradient.floats_needed());
}

void Network::forward(Index images, Source source, Sink sink, bool every_layer) {
  if (state_->strategy.training) {
    throw std::logic_error("forward needs a network made for inference");
  }
  state_->source = &source;
  state_->sink = &sink;
  state_->every_layer = every_layer;
  state_->run(images);
}

void Network::parameters_changed() { state_->pass.forget_preparation(); }

void Network::forward_backward(std::span<const std::uint32_t> samples, Source source,
                               Criterion criterion, std::uint64_t dropout_key) {
  State& state = *state_;
  const engine::Batching batching = state.strategy.batching;
  const Index images = std::ssize(samples);
  if (!state.strategy.training || images < 1 || images > batching.count * batching.images) {
    throw std::logic_error(
        "forward_backward needs a network made for training on a batch this large");
  }
  state.gradient.begin_pass(ceil_div(images, batching.images));
  state.source = &source;
  state.criterion = &criterion;
  draw_dropout_keys(state, samples, dropout_key);
  state.pass.forget_preparation();
  state.run(images);
}

std::span<float> Network::sum_gradient(Slice slice) { return state_->gradient.complete(slice); }

Parameters& Network::gradient() { return state_->gradient.total(); }

std::string Network::algorithm(Index layer) const { return state_->nodes.at(layer)->algorithm(); }

Index Network::microbatches() const { return state_->strategy.batching.count; }

void Network::for_each(Index count, FunctionRef<void(Index, int)> task) const {
  state_->pass.for_each(*state_->team, count, task);
}

void Network::start_timing() { state_->pass.start_timing(*state_->team); }

std::vector<RoutineTime> Network::routines() const { return state_->pass.times(); }

}  // namespace convnet
