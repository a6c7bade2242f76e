#include "convnet/train/scorer.h"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "engine/network.h"
#include "engine/parameter_layout.h"
#include "engine/pixels.h"
#include "engine/updates.h"
#include "model/fold.h"

namespace convnet {

struct WeightedView {
  Warp warp;
  float weight = 1;
};

namespace {

std::vector<WeightedView> weighted_views(Views views) {
  const auto far = static_cast<float>(views.translate);
  const std::vector<float> shifts = far > 0 ? std::vector{0.0F, -far, far} : std::vector{0.0F};
  const std::vector<float> mirrors = views.flip ? std::vector{1.0F, -1.0F} : std::vector{1.0F};
  std::vector<WeightedView> all;
  for (const float shift : shifts) {
    const float share = far > 0 ? (shift == 0 ? 0.5F : 0.25F) : 1;
    for (const float mirror : mirrors) {
      all.push_back({{.x_from = {mirror, 0, shift}, .y_from = {0, 1, shift}, .reflects = true},
                     share / static_cast<float>(mirrors.size())});
    }
  }
  return all;
}

}  // namespace

struct Scorer::State {
  using Picture = FunctionRef<std::span<const std::uint8_t>(Index)>;

  State(const Model& model, Team& team, Index batch_size)
      : layout(model.architecture),
        folded(fold(model)),
        workers(team.workers()),
        readers{{model.architecture.input(), model.normalization}},
        network(folded.architecture, folded.parameters, Network::Mode::inference, batch_size,
                team) {}

  Model fold(const Model& model) const {
    layout.check(model.parameters);
    return fold_batch_norm(model);
  }

  MapId last_map() const { return std::ssize(folded.architecture.layers()); }

  /// The maps from `first` to `last` for `count` pictures.
  std::vector<std::vector<float>> maps(Index count, Picture picture, MapId first, MapId last) {
    std::vector<std::vector<float>> kept;
    for (MapId map = first; map <= last; ++map) {
      kept.emplace_back(count * folded.architecture.shape(map).size());
    }
    const auto keep = [&](MapId map, Index image, std::span<const float> values) {
      if (map >= first && map <= last) {
        std::ranges::copy(values, &kept[map - first][image * values.size()]);
      }
    };
    network.forward(
        count,
        [&](Index image, std::span<float> pixels, int /*worker*/) {
          readers.front().read(picture(image), pixels);
          keep(0, image, pixels);
        },
        [&](Index layer, Index image, std::span<const float> outputs) {
          keep(layer + 1, image, outputs);
        },
        first < last_map());
    return kept;
  }

  std::vector<float> scores(Index count, Picture picture) {
    const Shape output = folded.architecture.output();
    // The cells of a larger map would not line up between views.
    if (folded.views.count() == 1 || output.area() > 1) {
      return std::move(maps(count, picture, last_map(), last_map()).front());
    }
    readers.resize(workers, engine::PixelReader(readers.front()));
    std::vector<float> sums(count * output.size());
    for (const WeightedView& view : weighted_views(folded.views)) {
      network.forward(
          count,
          [&](Index image, std::span<float> pixels, int worker) {
            readers[worker].read(picture(image), view.warp, pixels);
          },
          [&](Index /*layer*/, Index image, std::span<const float> outputs) {
            engine::blend(std::span(sums).subspan(image * outputs.size(), outputs.size()), 1,
                          outputs.data(), view.weight);
          });
    }
    return sums;
  }

  Index count_in(std::span<const std::uint8_t> pixels) const {
    const Index size = folded.architecture.input().size();
    if (std::ssize(pixels) % size != 0) {
      throw std::invalid_argument("the pixels are not whole pictures of the model's shape");
    }
    return std::ssize(pixels) / size;
  }

  auto pictures_in(std::span<const std::uint8_t> pixels) const {
    return [pixels, size = folded.architecture.input().size()](Index image) {
      return pixels.subspan(image * size, size);
    };
  }

  /// Of the model before folding.
  engine::ParameterLayout layout;
  Model folded;
  int workers;
  /// Warping needs one for each worker. Plain reading shares the first.
  std::vector<engine::PixelReader> readers;
  Network network;
};

Scorer::Scorer(const Model& model, Team& team, Index batch_size)
    : state_(std::make_unique<State>(model, team, std::max<Index>(batch_size, 1))) {}

Scorer::~Scorer() = default;

Index Scorer::bytes_needed(const Architecture& architecture, int workers, Index batch_size) {
  const Architecture folded = fold_batch_norm(architecture);
  return Network::bytes_needed(folded, Network::Mode::inference, std::max<Index>(batch_size, 1),
                               workers) +
         Index{sizeof(float)} * Parameters::size_for(folded) +
         engine::PixelReader::bytes_needed(architecture.input(), false);
}

void Scorer::set_views(Views views) { state_->folded.views = views; }

void Scorer::load(const Parameters& parameters) {
  state_->layout.check(parameters);
  fold_batch_norm(parameters, state_->folded.parameters);
  state_->network.parameters_changed();
}

std::vector<float> Scorer::scores(const Dataset& data, std::span<const SampleId> samples) {
  if (!samples.empty() && data.shape != state_->folded.architecture.input()) {
    throw std::invalid_argument("the pictures do not have the model's shape");
  }
  const Index size = data.size();
  for (const SampleId sample : samples) {
    if (sample >= size) {
      throw std::invalid_argument(fmt::format("there is no sample {} among {}", sample, size));
    }
  }
  return state_->scores(std::ssize(samples), [&](Index i) { return data.image(samples[i]); });
}

std::vector<float> Scorer::scores(std::span<const std::uint8_t> pixels) {
  return state_->scores(state_->count_in(pixels), state_->pictures_in(pixels));
}

std::vector<std::vector<float>> Scorer::maps(std::span<const std::uint8_t> pixels) {
  return state_->maps(state_->count_in(pixels), state_->pictures_in(pixels), 1, state_->last_map());
}

std::vector<float> Scorer::map(std::span<const std::uint8_t> pixels, MapId map) {
  if (map < 0 || map > state_->last_map()) {
    throw std::invalid_argument(fmt::format("the network has no map {}", map));
  }
  return std::move(
      state_->maps(state_->count_in(pixels), state_->pictures_in(pixels), map, map).front());
}

Network& Scorer::network() { return state_->network; }

}  // namespace convnet
