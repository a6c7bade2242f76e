#include "convnet/model/build.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "config/limits.h"
#include "config/references.h"
#include "convnet/core/error.h"
#include "model/graph_builder.h"

namespace convnet {
namespace {

/// As many zeros as the kernel reaches past one pixel, whatever the input's size. An odd one goes
/// below and to the right, as in PyTorch.
void pad_to_same(Layer& layer) {
  for (const auto axis : {&Extent::height, &Extent::width}) {
    const int zeros = std::min((layer.kernel.*axis - 1) * layer.dilation.*axis, 2 * max_side);
    layer.padding.*axis = zeros / 2;
    layer.extra_padding.*axis = zeros % 2;
  }
}

/// Turns a config's sections into layers, with blocks and repeats spelled out.
class SectionBuilder {
 public:
  SectionBuilder(const Config& config, Shape input, int classes)
      : config_(config),
        head_(config.last_conv()),
        links_(link_sections(config.layers)),
        names_(config.layers),
        classes_(classes),
        graph_(input) {}

  Architecture build() && {
    std::vector<MapId> outputs{0};
    for (section_ = 0; section_ < std::ssize(links_); ++section_) {
      const SectionLinks& links = links_[section_];
      LayerConfig settings = config_.layers[section_];
      MapId map = outputs[links.from];
      for (int left = settings.repeat; left > 0; --left) {
        const auto add = links.add && left == 1 ? std::optional(outputs[*links.add]) : std::nullopt;
        map = append(settings, map, add);
        settings.stride = {1, 1};
      }
      outputs.push_back(map);
    }
    Architecture architecture = std::move(graph_).finish(std::move(origins_));
    check_output(architecture);
    return architecture;
  }

 private:
  MapId append(const LayerConfig& settings, MapId from, std::optional<MapId> add) {
    switch (settings.kind) {
      case LayerKind::pool:
        return append_pooling(settings, from);
      case LayerKind::residual:
        return append_residual(settings, from);
      default:
        return append_convolution(settings, from, add);
    }
  }

  MapId append_convolution(const LayerConfig& settings, MapId from, std::optional<MapId> add = {}) {
    const int groups = settings.groups.value_or(graph_.shape(from).channels);
    return append_layer(settings, {.output = {.channels = filters_of(settings, from, groups)},
                                   .dilation = settings.dilation,
                                   .bias = settings.bias,
                                   .batch_norm = settings.batch_norm,
                                   .activation = settings.activation,
                                   .dropout = static_cast<float>(settings.dropout),
                                   .algorithm = settings.algorithm,
                                   .groups = groups,
                                   .from = from,
                                   .add = add});
  }

  MapId append_pooling(const LayerConfig& settings, MapId from) {
    const bool is_max = settings.type == PoolType::max;
    return append_layer(settings,
                        {.bias = false,
                         .batch_norm = settings.batch_norm,
                         .activation = settings.activation,
                         .operation = is_max ? Operation::max_pooling : Operation::average_pooling,
                         .from = from});
  }

  /// In torchvision's order: the two 3x3 convolutions, then the shortcut's. Whichever comes last
  /// makes the sum.
  MapId append_residual(const LayerConfig& block, MapId from) {
    LayerConfig first = block;
    first.size = Extent{3, 3};
    first.padding = Extent{1, 1};
    first.bias = !block.batch_norm;
    const MapId inner = append_convolution(first, from);

    LayerConfig second = first;
    second.stride = {1, 1};
    second.dropout = 0;
    // By the stride, and not by the sides, so that a block is the same on pictures of any size.
    if (block.stride == Extent{1, 1} && graph_.shape(inner) == graph_.shape(from)) {
      return append_convolution(second, inner, from);
    }
    LayerConfig shortcut = second;
    shortcut.size = Extent{1, 1};
    shortcut.stride = block.stride;
    shortcut.padding = Extent{};
    second.activation = Activation::linear;
    return append_convolution(shortcut, from, append_convolution(second, inner));
  }

  /// Gives the layer the section's window.
  MapId append_layer(const LayerConfig& settings, Layer layer) {
    layer.input = graph_.shape(layer.from);
    layer.stride = settings.stride;
    layer.padding = settings.padding.value_or(Extent{});
    layer.kernel = settings.size.value_or(largest_kernel(layer));
    if (!settings.padding) {
      if (!settings.size) throw InputError("{}: size = full cannot have padding = same", place());
      pad_to_same(layer);
    }
    if (layer.batch_norm) {
      layer.batch_norm_momentum = static_cast<float>(config_.batch_norm_momentum);
    }
    if (settings.init == Init::whiten) check_whitening(layer);
    origins_.push_back({section_, links_[section_].name, names_.address(section_)});
    return graph_.append(layer, place(),
                         fmt::format("add = {} ({})", settings.add.name, settings.add.place));
  }

  void check_whitening(const Layer& layer) const {
    // Finding the components takes time as the cube of this.
    constexpr Index largest_window = 256;
    if (layer.from != 0 || layer.groups != 1) {
      throw InputError("{}: init = whiten is for a layer that reads the input and has no groups",
                       place());
    }
    if (layer.fan_in() > largest_window) {
      throw InputError("{}: init = whiten takes windows of up to {} numbers, and {}x{} has {}",
                       place(), largest_window, to_string(layer.kernel), layer.input.channels,
                       layer.fan_in());
    }
  }

  int filters_of(const LayerConfig& settings, MapId from, int groups) const {
    if (!settings.filters) return classes_;
    if (*settings.filters == LayerConfig::same_filters) return graph_.shape(from).channels;
    if (config_.width == 1 || &config_.layers[section_] == &head_) {
      return *settings.filters;
    }
    const double filters =
        groups * std::max(1.0, std::round(*settings.filters * config_.width / groups));
    if (filters > max_filters) {
      throw InputError("{}: net.width = {} makes {:.0f} filters, more than the limit of {}",
                       place(), config_.width, filters, max_filters);
    }
    return static_cast<int>(filters);
  }

  void check_output(const Architecture& architecture) {
    const Layer& last = architecture.layers().back();
    section_ = architecture.origins().back().section;
    if (last.output.area() != 1) {
      throw ShapeMisfit(
          "{}: on pictures of {} the last layer gives {}, but must come to 1x1; {} would do that",
          place(), to_string(architecture.input()), to_string(last.output), way_to_one_pixel(last));
    }
    section_ = architecture.origins()[architecture.weighted_layers().back()].section;
    if (last.output.channels != classes_) {
      throw InputError(
          "{}: the last layer has {} filters, but the data has {} classes; write filters = classes",
          place(), last.output.channels, classes_);
    }
  }

  std::string way_to_one_pixel(const Layer& last) const {
    const char* pooling = "a [pool] after it with type = average and size = full";
    const LayerConfig& settings = config_.layers.back();
    if (settings.kind == LayerKind::residual || settings.repeat > 1 || last.add) return pooling;
    Layer unpadded = last;
    unpadded.padding = unpadded.extra_padding = {};
    return fmt::format("size = {} (or size = full){}{}", to_string(largest_kernel(unpadded)),
                       unpadded == last ? "" : " with padding = 0",
                       settings.kind == LayerKind::conv ? fmt::format(", or {},", pooling) : "");
  }

  std::string place() const {
    return fmt::format("{}: {}", config_.layers[section_].place, links_[section_].name);
  }

  const Config& config_;
  const LayerConfig& head_;
  std::vector<SectionLinks> links_;
  SectionNames names_;
  int classes_;
  GraphBuilder graph_;
  std::vector<Origin> origins_;
  Index section_ = 0;
};

/// The smallest picture that the layers bring to 1x1, unless one of them adapts to any size.
std::optional<Extent> picture_wanted(const Config& config) {
  const std::vector<SectionLinks> links = link_sections(config.layers);
  Extent size{1, 1};
  for (Index output = std::ssize(links); output > 0; output = links[output - 1].from) {
    const LayerConfig& layer = config.layers[output - 1];
    const auto kernel = layer.kind == LayerKind::residual ? Extent{1, 1} : layer.size;
    const std::optional<Extent> padding = layer.padding;
    if (!kernel) return std::nullopt;
    for (const auto axis : {&Extent::height, &Extent::width}) {
      const Index reach = Index{(*kernel).*axis - 1} * layer.dilation.*axis;
      const Index lost = padding ? reach - Index{2} * (*padding).*axis : 0;
      const Index side =
          (size.*axis + (layer.repeat - 1) * lost - 1) * layer.stride.*axis + 1 + lost;
      if (side < 1 || side > max_side) return std::nullopt;
      size.*axis = static_cast<int>(side);
    }
  }
  return size;
}

bool builds_on(const Config& config, Shape input, int classes) {
  try {
    SectionBuilder(config, input, classes).build();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

Architecture build_architecture(const Config& config, Shape input, int classes) {
  try {
    return SectionBuilder(config, input, classes).build();
  } catch (const ShapeMisfit& error) {
    const std::optional<Extent> size = picture_wanted(config);
    if (!size || !builds_on(config, {input.channels, size->height, size->width}, classes)) throw;
    throw InputError("{}. Or keep the layers, and resize the pictures with --set data.size={}",
                     error.what(), to_string(*size));
  }
}

Index parameter_count(const Layer& layer) {
  return layer.weight_count() +
         Index{layer.output.channels} * ((layer.bias ? 1 : 0) + (layer.batch_norm ? 2 : 0));
}

Index parameter_count(const Architecture& architecture) {
  Index count = 0;
  for (const Layer& layer : architecture.layers()) count += parameter_count(layer);
  return count;
}

Index multiply_adds(const Architecture& architecture) {
  Index count = 0;
  for (const Layer& layer : architecture.layers()) count += layer.multiply_adds();
  return count;
}

}  // namespace convnet
