#include "config/keys.h"

#include <algorithm>
#include <iterator>

#include "config/limits.h"

namespace convnet {
namespace {

using namespace field;

std::vector<Key> joined(std::vector<Key> first, std::vector<Key> second) {
  std::ranges::move(second, std::back_inserter(first));
  return first;
}

Field sides(Extent& value) { return extent(value, 1); }

Field grouping(std::string& group) {
  Field field = word_for("none", group, [] { return std::string(); }, text(group));
  field.accepts = "none, folder, or a column's name";
  field.read = [&group, read = field.read](const Entry& entry) {
    read(entry);
    if (const std::string word = canonical_name(group); word == "folder" || word == "folders") {
      group = "folder";
    }
  };
  return field;
}

Field fold_count(int& folds) {
  Field field = integer(folds, 0, max_folds);
  field.accepts = fmt::format("0, or 2 to {}", max_folds);
  field.read = [&folds, read = field.read](const Entry& entry) {
    read(entry);
    if (folds == 1) refuse(entry, "one fold leaves nothing to train on; give 2 or more, or 0");
  };
  return field;
}

Field fold_number(int& fold, const int& folds) {
  Field field = integer(fold, 0, max_folds);
  field.accepts = "1 to `folds`";
  field.read = [&fold, &folds, read = field.read](const Entry& entry) {
    read(entry);
    if (folds == 0 && fold != 1) refuse(entry, "set data.folds too, to say of how many");
    if (folds > 0 && (fold < 1 || fold > folds)) {
      refuse(entry, fmt::format("the folds are numbered from 1 to {}", folds));
    }
  };
  return field;
}

std::vector<Key> data_keys(DataConfig& data) {
  return {
      {"path", path(data.path), "A folder, a file, or a name such as `fashion-mnist`.",
       "full MNIST if present, else the bundled sample"},
      {"validation_path", path(data.validation_path),
       "Validation data, in place of the data's own."},
      {"test_path", path(data.test_path), "Test data, in place of the data's own."},
      {"labels_path", path(data.labels_path), "The labels, when `path` is one file of pictures.",
       "found beside it"},
      {"subset", text(data.subset),
       "Picks one of several sets in a folder by a word in its file names, such as `letters`."},
      {"label_column", text(data.label_column),
       "A table's column of labels: its name, `first` or `last`.", "found by looking"},
      {"transpose", word_or("auto", data.transpose, flag),
       "Swaps rows and columns. `auto` does so for EMNIST."},
      {"size", word_or("auto", data.size, sides), "Resizes the pictures."},
      {"channels",
       word_or("auto", data.channels, [](int& count) { return integer(count, 1, 4096); }),
       "Converts the pictures: 1 is grey, 3 is colour."},
      {"range", word_or("auto", data.range, pixel_range),
       "The stored values that are black and white. `auto` takes them from the training part."},
      {"fit", choice(data.fit), "How a picture of another shape is brought to `size`."},
      {"validation", share_or_count(data.validation),
       "How much to hold out, class by class. Data with a validation part of its own uses that "
       "instead. 0 turns validation off."},
      {"folds", fold_count(data.folds),
       "Cuts the training part into this many, class by class. One is held out, in place of "
       "`validation`."},
      {"fold", fold_number(data.fold, data.folds), "The one that is held out."},
      {"group", grouping(data.group),
       "Keeps the pictures of one patient or camera on one side of the split."},
      {"limit", integer(data.limit, 0, std::numeric_limits<int>::max()),
       "Trains on this many samples, as evenly over the classes as they allow; 0 is all. "
       "Validation samples come on top, and a `validation` share is then of this count."},
      {"split_seed", seed(data.split_seed),
       "Chooses the samples for `validation`, `folds` and `limit`."},
      {"normalize", choice(data.normalize),
       "Pixels become 0 to 1, mean 0 and deviation 1 in each channel, or -1 to 1."},
  };
}

/// Those that [net] offers as defaults.
std::vector<Key> shared_layer_keys(LayerConfig& layer) {
  return {
      {"activation", choice(layer.activation), "With PyTorch's defaults."},
      {"init", choice(layer.init),
       "How weights start. `auto` is `he` for relu and its kin, else `lecun`."},
      {"init_gain", number(layer.init_gain, 0), "Multiplies the initial weights."},
      {"batch_norm", flag(layer.batch_norm), "Between the convolution and the activation."},
      {"dropout", fraction(layer.dropout), "The share of outputs zeroed in training."},
      {"algorithm", choice(layer.algorithm),
       "How the convolution is computed. `auto` chooses from the shapes."},
  };
}

/// A count, `same`, or `classes`.
Field filter_count(std::optional<int>& filters) {
  return word_or("classes", filters, [](int& count) {
    return word_for(
        "same", count, [] { return LayerConfig::same_filters; }, integer(count, 1, max_filters));
  });
}

Field zeros(std::optional<Extent>& padding) {
  return word_or("same", padding, [](Extent& count) { return extent(count, 0); });
}

/// `word` stands for none.
Field layer_name(LayerName& value, std::string_view word) {
  return {fmt::format("a name, or {}", word),
          [&value, word](const Entry& entry) {
            const std::string name = canonical_name(entry.text());
            value = {name == word ? "" : name, entry.place};
          },
          [&value, word] { return value.name.empty() ? std::string(word) : value.name; }};
}

Field layer_list(std::vector<LayerName>& layers) {
  return {"none, hidden, or layers between commas",
          [&layers](const Entry& entry) {
            layers.clear();
            // A plan quotes the whole list, to make it one of several values.
            for (const std::string& item : Entry{entry.key, entry.text(), entry.place}.items()) {
              layers.push_back({canonical_name(item), entry.place});
            }
            if (layers.size() == 1 && layers.front().name == "none") layers.clear();
          },
          [&layers] {
            std::string text;
            for (const LayerName& layer : layers) text += (text.empty() ? "" : ",") + layer.name;
            return text.empty() ? "none" : text;
          }};
}

/// Plain enough to stand before the dot in --set, and in any table or page.
Field own_name(LayerName& value) {
  Field field = layer_name(value, "none");
  field.read = [&value, read = field.read](const Entry& entry) {
    read(entry);
    const std::string& name = value.name;
    const auto is_digit = [](unsigned char byte) { return byte >= '0' && byte <= '9'; };
    const auto is_letter = [](unsigned char byte) {
      return (byte >= 'a' && byte <= 'z') || byte > 127;
    };
    const auto is_plain = [&](char byte) {
      return is_letter(byte) || is_digit(byte) || byte == '_';
    };
    if (name.size() > max_name_bytes) {
      refuse(entry, fmt::format("the limit is {} bytes", max_name_bytes));
    }
    if (!name.empty() && !(is_letter(name[0]) && std::ranges::all_of(name, is_plain))) {
      refuse(entry, "expected a letter, then letters, digits or _");
    }
  };
  return field;
}

/// Those that every layer has.
std::vector<Key> link_keys(LayerConfig& layer) {
  return {
      {"name", own_name(layer.name), "What `from`, `add` and `--set` may call it."},
      {"from", layer_name(layer.from, "previous"), "The earlier layer that it reads, or `input`."},
  };
}

Key repeat_key(LayerConfig& layer) {
  return {"repeat", integer(layer.repeat, 1, max_layers),
          "This many in a row, each with its own weights. Only the first has the stride."};
}

std::vector<Key> conv_keys(LayerConfig& layer) {
  return {
      {"filters", filter_count(layer.filters), "Output channels. `same` keeps the input's.",
       "required; same if depthwise"},
      {"size", word_or("full", layer.size, sides),
       "The kernel. `full` covers all that is left, which makes a dense layer.", "required"},
      {"stride", sides(layer.stride), "The step between windows."},
      {"padding", zeros(layer.padding),
       "Zeros on each side. `same` keeps the size, divided by the stride and rounded up."},
      {"dilation", sides(layer.dilation), "The step between a kernel's taps."},
      {"groups",
       word_or("depthwise", layer.groups,
               [](int& count) { return integer(count, 1, max_filters); }),
       "Cuts the channels and the filters into this many groups, which do not mix. `depthwise` is "
       "one for each channel."},
      {"bias", flag(layer.bias), "Whether each filter adds a constant."},
      repeat_key(layer),
      {"add", layer_name(layer.add, "none"),
       "An earlier layer, or `input`, that is added after batch norm and before the activation."},
  };
}

std::vector<Key> pool_keys(LayerConfig& layer) {
  return {
      {"type", choice(layer.type), "What it takes of each window, channel by channel."},
      {"size", word_or("full", layer.size, sides), "The window. `full` is global pooling.",
       "required"},
      {"stride",
       word_for(
           "size", layer.stride, [&layer] { return usual_pool_stride(layer); },
           sides(layer.stride)),
       "The step between windows."},
      {"padding", zeros(layer.padding),
       "At most half the size. It never wins a maximum, and counts as zeros in an average."},
      {"batch_norm", flag(layer.batch_norm), "After the pooling. It does not follow [net].",
       "false"},
      {"activation", choice(layer.activation), "After that. It does not follow [net].", "linear"},
  };
}

std::vector<Key> residual_keys(LayerConfig& layer) {
  return {
      {"filters", filter_count(layer.filters), "Output channels of each convolution.", "required"},
      {"stride", sides(layer.stride), "Of the first convolution and the shortcut."},
      repeat_key(layer),
  };
}

std::vector<Key> layer_keys(LayerKind kind, LayerConfig& layer) {
  if (kind == LayerKind::pool) return joined(link_keys(layer), pool_keys(layer));
  return joined(
      joined(link_keys(layer), kind == LayerKind::conv ? conv_keys(layer) : residual_keys(layer)),
      shared_layer_keys(layer));
}

/// A default that depends on the optimizer: SGD's, then those that differ from it.
template <auto Member>
std::string_view by_optimizer() {
  static const std::string note = [] {
    const auto usual = traits_of(OptimizerKind::sgd).*Member;
    std::string text = fmt::to_string(usual);
    for (const OptimizerKind kind : every<OptimizerKind>()) {
      const auto own = traits_of(kind).*Member;
      if (own != usual) text += fmt::format("; {} {}", to_string(kind), own);
    }
    return text;
  }();
  return note;
}

std::vector<Key> optimizer_keys(Recipe& recipe) {
  return {
      {"loss", choice(recipe.loss),
       "`mse` is against one-hot targets, averaged over the batch and the classes."},
      {"label_smoothing", fraction(recipe.label_smoothing),
       "The share of each target that is spread evenly over the classes."},
      {"optimizer", choice(recipe.optimizer),
       "`muon` trains the hidden kernels, and leaves the rest to `aux_optimizer`."},
      {"learning_rate", number(recipe.learning_rate, 0), "The peak of the schedule.",
       by_optimizer<&OptimizerTraits::learning_rate>()},
      {"momentum", fraction(recipe.momentum), "For `sgd` and `muon`.",
       by_optimizer<&OptimizerTraits::momentum>()},
      {"nesterov", flag(recipe.nesterov), "Nesterov's form of that momentum.",
       by_optimizer<&OptimizerTraits::nesterov>()},
      {"beta1", fraction(recipe.beta1), "Adam's decay of the gradient's mean."},
      {"beta2", fraction(recipe.beta2), "Adam's decay of its square."},
      {"epsilon", number(recipe.epsilon, 1e-30, 1), "Added to Adam's divisor."},
      {"muon_steps", integer(recipe.muon_steps, 1, max_muon_steps),
       "Muon's Newton-Schulz steps. Fewer leave a gradient's weak directions weaker."},
      {"muon_normalize", flag(recipe.muon_normalize),
       "Before each step, Muon scales each of its kernels so that the filters' mean squared norm "
       "is 1. That takes the place of their `l2` and `weight_decay`."},
      {"aux_optimizer", choice(recipe.aux_optimizer),
       "Under `muon`, what trains biases, batch norm and the last layer."},
      {"adam_learning_rate", number(recipe.adam_learning_rate, 0), "Its rate, if it is `adam`."},
      {"sgd_learning_rate", number(recipe.sgd_learning_rate, 0), "Its rate, if it is `sgd`."},
      {"sgd_momentum", fraction(recipe.sgd_momentum), "Its momentum, if it is `sgd`."},
      {"bias_rate_factor", number(recipe.bias_rate_factor, 1e-6, 1e6),
       "Multiplies the rate of biases and batch norm's shifts, and divides their `l2` and "
       "`weight_decay`."},
      {"learn_batch_norm_scale", flag(recipe.learn_batch_norm_scale),
       "`false` keeps batch norm's scales as they start."},
      {"l2", number(recipe.l2, 0),
       "Adds this times each parameter to its gradient, like `weight_decay` in PyTorch's SGD and "
       "Adam."},
      {"weight_decay", number(recipe.weight_decay, 0),
       "Decoupled decay, as in AdamW, with any optimizer.",
       by_optimizer<&OptimizerTraits::weight_decay>()},
      {"clip", number(recipe.clip, 0), "The largest norm of the whole gradient; 0 is no limit."},
      {"schedule", choice(recipe.schedule),
       "`linear` and `cosine` fall towards zero over the run, step by step."},
      {"warmup", fraction(recipe.warmup),
       "The share of all steps over which the rate first rises."},
      {"gamma", number(recipe.gamma, 0, 1),
       "The factor for `step`, and each epoch's for `exponential`."},
      {"step_epochs", integer(recipe.step_epochs, 1, max_epochs),
       "Epochs between drops in `step`."},
      {"ema", fraction(recipe.ema),
       "The decay, each step, of a moving average of the weights, which is then the model; 0 is "
       "none."},
  };
}

std::vector<Key> loop_keys(Config& config) {
  Recipe& recipe = config.recipe;
  return {
      {"class_weights", choice(config.class_weights),
       "`balanced` weighs the loss so that every class counts alike, however few its pictures."},
      {"batch_size", integer(recipe.batch_size, 1, max_batch_size),
       "An epoch's last batch takes what is left."},
      {"epochs", integer(recipe.epochs, 0, max_epochs), "0 saves the initial model."},
      {"shuffle", flag(recipe.shuffle), "A new order each epoch, or the data's own."},
      {"patience", integer(config.stopping.patience, 0, max_epochs),
       "Ends the run after this many epochs without a new best on validation; 0 never does."},
      {"keep_best", flag(config.stopping.keep_best),
       "The model is that of the best epoch on validation, not the last."},
      {"monitor", choice(config.stopping.monitor), "What \"best\" is judged by."},
      {"init_from", path(config.init_from),
       "A model or run folder whose weights and normalisation to start from."},
      {"freeze", layer_list(config.freeze),
       "Layers that stay as they start, batch norm included. `hidden` is all but the last with "
       "weights."},
      {"seed", seed(config.seed), "Leads the next three."},
      {"init_seed", following_seed(recipe.init_seed, config.seed), "The initial weights."},
      {"order_seed", following_seed(recipe.order_seed, config.seed), "The order of the samples."},
      {"augment_seed", following_seed(recipe.augment_seed, config.seed),
       "Augmentation and dropout."},
  };
}

Field flips(Augmentation& augment) {
  const Field plain = flag(augment.flip);
  return {plain.accepts + ", or alternate",
          [&augment, plain](const Entry& entry) {
            augment.flip = augment.alternate_flips = canonical_name(entry.text()) == "alternate";
            if (!augment.alternate_flips) read_or_mention(plain, entry, "alternate");
          },
          [&augment, plain] {
            return augment.flip && augment.alternate_flips ? "alternate" : plain.write();
          }};
}

std::vector<Key> augment_keys(Augmentation& augment, Views& views) {
  return {
      {"translate", number(augment.translate, 0, max_side), "The largest shift, in pixels."},
      {"whole_pixels", flag(augment.whole_pixels),
       "Shifts are whole numbers of pixels, as in a padded random crop, and so do not blur."},
      {"rotate", number(augment.rotate, 0, 180), "The largest turn, in degrees."},
      {"scale", fraction(augment.scale), "0.1 is from 90% to 110%."},
      {"shear", number(augment.shear, 0, 80), "The largest slant, in degrees."},
      {"edges", choice(augment.edges),
       "What those bring in from outside: the edge's own pixels, or the picture mirrored there."},
      {"flip", flips(augment),
       "Mirrors half of the pictures left to right. `alternate` mirrors the other half in the next "
       "epoch."},
      {"brightness", fraction(augment.brightness),
       "0.1 multiplies the pixels by 0.9 to 1.1, as torchvision's `ColorJitter` does."},
      {"contrast", fraction(augment.contrast),
       "The same for their distance from the picture's mean grey."},
      {"saturation", fraction(augment.saturation),
       "The same for their distance from their own grey, in pictures of three channels."},
      {"cutout", integer(augment.cutout, 0, max_side), "The side of one erased square, in pixels."},
      {"test_flip", flag(views.flip),
       "The model scores each picture and its mirror image, and takes the mean. See "
       "[test-time views](recipes.md#test-time-views)."},
      {"test_translate", integer(views.translate, 0, max_side),
       "It also scores two views that are moved diagonally by this many pixels."},
  };
}

}  // namespace

std::optional<LayerKind> layer_kind(std::string_view section) {
  for (const LayerKind kind : every<LayerKind>()) {
    if (to_string(kind) == section) return kind;
  }
  return std::nullopt;
}

bool is_config_section(std::string_view name) {
  return std::ranges::find(section_names, name) != section_names.end();
}

std::vector<Key> section_keys(std::string_view section, Config& config, LayerConfig& layer) {
  if (section == "data") return data_keys(config.data);
  if (const auto kind = layer_kind(section)) return layer_keys(*kind, layer);
  if (section == "train") return joined(optimizer_keys(config.recipe), loop_keys(config));
  if (section == "augment") return augment_keys(config.recipe.augmentation, config.views);
  return joined(
      shared_layer_keys(config.net),
      {{"width", number(config.width, 0.001, 1000),
        "Multiplies the filters of all but the last [conv], to the nearest multiple of `groups`."},
       {"batch_norm_momentum", number(config.batch_norm_momentum, 0.0001, 1),
        "A batch's share in the running statistics, as in PyTorch."},
       {"precision", choice(config.recipe.precision),
        "Of the products. Weights stay f32. `bf16` needs a processor that has it; `auto` takes it "
        "where there is one."}});
}

LayerConfig inherited_settings(const LayerConfig& net, LayerKind kind, bool is_last_conv) {
  LayerConfig layer = net;
  if (is_last_conv || kind == LayerKind::pool) {
    layer = {.activation = Activation::linear, .algorithm = net.algorithm};
  }
  layer.kind = kind;
  return layer;
}

Extent usual_pool_stride(const LayerConfig& pool) { return pool.size.value_or(Extent{1, 1}); }

void apply_optimizer_defaults(Recipe& recipe) {
  const OptimizerTraits traits = traits_of(recipe.optimizer);
  recipe.learning_rate = traits.learning_rate;
  recipe.weight_decay = traits.weight_decay;
  recipe.momentum = traits.momentum;
  recipe.nesterov = traits.nesterov;
}

}  // namespace convnet
