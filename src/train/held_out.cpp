#include "train/held_out.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "convnet/core/error.h"
#include "convnet/model/model_file.h"
#include "convnet/train/record.h"
#include "core/text.h"
#include "data/groups.h"
#include "data/split.h"
#include "data/statistics.h"
#include "train/division.h"

namespace convnet {
namespace {

DataRequest request_in_form(DataRequest request, Shape shape, const Preparation& preparation) {
  request.size = shape.extent();
  request.channels = shape.channels;
  request.preparation = preparation;
  return request;
}

/// As models keep them.
std::vector<PictureHash> short_hashes(const Samples& samples, Team& team) {
  std::vector<PictureHash> hashes = hashes_of(samples, team);
  for (PictureHash& hash : hashes) hash >>= 8 * (sizeof(PictureHash) - picture_hash_bytes);
  return hashes;
}

std::vector<SampleId> merged(const std::vector<SampleId>& some, const std::vector<SampleId>& more) {
  std::vector<SampleId> all;
  std::ranges::merge(some, more, std::back_inserter(all));
  return all;
}

std::shared_ptr<const Data> load_if_present(const DataConfig& config, const Model& model,
                                            Team& team) try {
  return std::make_shared<const Data>(load_data(
      request_in_form(data_request(config), model.architecture.input(), model.preparation), team));
} catch (const InputError&) {
  return nullptr;
}

/// What the run itself trained on, without the model that it started from.
Seen seen_in_run(DataConfig config, const RunRecord& record, const Model& model,
                 const std::string& elsewhere, Team& team) {
  if (record.steps == 0) return {.complete = true};
  const auto is_same = [&](const auto& data) {
    return data && data->checksum == record.data.checksum;
  };
  std::shared_ptr<const Data> source = load_if_present(config, model, team);
  if (!is_same(source) && !elsewhere.empty()) {
    config.path = elsewhere;
    if (const auto moved = load_if_present(config, model, team); is_same(moved)) source = moved;
  }
  if (!source) return {};
  const Copies copies = record.data.copies_together ? Copies::together : Copies::ignored;
  const RunData data = is_same(source)
                           ? divide(source, config, copies, team)
                           : RunData{source, {&source->train, all_samples(source->train)}};
  return {{training_pictures(data, team)}, is_same(source)};
}

}  // namespace

SeenPictures training_pictures(const RunData& data, Team& team) {
  auto hashes = short_hashes(data.train, team);
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return {data.shape(), data.source->preparation, std::move(hashes)};
}

DataForms::DataForms(std::shared_ptr<const Data> source, DataRequest request, Team& team)
    : source_(std::move(source)), request_(std::move(request)), team_(team) {
  request_.arrays = source_->arrays;
}

const Dataset& DataForms::in_form(const Dataset& part, Shape shape,
                                  const Preparation& preparation) {
  const bool made_by_hand = source_->path.empty() && !source_->arrays;
  if ((part.shape == shape && source_->preparation == preparation) || made_by_hand) {
    return part;  // NOLINT(bugprone-return-const-ref-from-parameter): it lives in source_
  }
  auto form = std::ranges::find_if(others_, [&](const auto& other) {
    return other->shape == shape && other->preparation == preparation;
  });
  if (form == others_.end()) {
    Data data = load_data(request_in_form(request_, shape, preparation), team_);
    form = others_.insert(form, std::make_unique<Form>(Form{shape, preparation, std::move(data)}));
  }
  const Data& data = (*form)->data;
  const Dataset& same = &part == &source_->train        ? data.train
                        : &part == &source_->validation ? data.validation
                                                        : data.test;
  if (same.labels != part.labels) {
    throw std::runtime_error(fmt::format("{} changed while it was being read", source_->name));
  }
  return same;
}

std::vector<bool> DataForms::find_seen(const Samples& samples, const Seen& seen) {
  std::vector<bool> flags(samples.size());
  if (samples.empty()) return flags;
  for (const SeenPictures& form : seen.forms) {
    const Dataset* pictures = nullptr;
    try {
      pictures = &in_form(*samples.data, form.shape, form.preparation);
    } catch (const InputError&) {
      continue;  // what cannot take that form was never seen in it
    }
    const auto hashes =
        short_hashes(pictures == samples.data ? samples : Samples{pictures, samples.ids}, team_);
    for (std::size_t i = 0; i < hashes.size(); ++i) {
      if (std::ranges::binary_search(form.hashes, hashes[i])) flags[i] = true;
    }
  }
  return flags;
}

Index DataForms::make_validation_unseen(RunData& data, const Seen& seen, const DataConfig& config) {
  if (seen.forms.empty() || data.validation.empty()) return 0;
  Samples& train = data.train;
  const auto [unseen, spoilt] = split_by(
      data.validation.ids,
      spread_over_groups(find_seen(data.validation, seen), leaders_of(data.validation, team_)));
  data.validation.ids = unseen;
  if (!spoilt.empty() && data.validation.data == train.data && config.folds == 0) {
    const auto owed = class_counts(*train.data, spoilt, std::ssize(source_->all_classes()));
    const auto [kept, drawn] =
        split_by(train.ids, draw_groups(*train.data, train.ids, leaders_of(train, team_),
                                        find_seen(train, seen), owed, config.split_seed));
    train.ids = merged(kept, spoilt);
    data.validation.ids = merged(unseen, drawn);
  }
  return std::ssize(spoilt);
}

std::filesystem::path run_folder_of(const std::filesystem::path& model_or_run) {
  const std::filesystem::path name = model_or_run.filename();
  const bool inside = name == model_file_name || name == checkpoint_file_name;
  return inside ? absolute(model_or_run).parent_path() : model_or_run;
}

Seen seen_by(const std::filesystem::path& model_or_run, const Model& model, Team& team,
             const std::string& elsewhere) {
  Seen seen{.complete = true};
  std::set<std::filesystem::path> visited;
  Model ancestor = model;
  for (std::filesystem::path run = run_folder_of(model_or_run);;) {
    const std::optional<RunRecord> record =
        ancestor.seen == Seen{} && holds_run(run) ? read_record(run) : std::nullopt;
    // A renamed folder can be its own ancestor.
    if (!record || !visited.insert(canonical(run)).second) {
      seen.add(ancestor.seen);
      return seen;
    }
    const Config config = ConfigText::load(run).resolve();
    seen.add(seen_in_run(config.data, *record, ancestor, elsewhere, team));
    if (config.init_from.empty()) return seen;
    try {
      ancestor = load_model(config.init_from);
    } catch (const InputError&) {
      return {seen.forms, false};
    }
    run = run_folder_of(config.init_from);
  }
}

std::shared_ptr<const Parent> parent_of(const Config& config, const RunData& data, Team& team) {
  if (config.init_from.empty()) return nullptr;
  if (data.parent && data.parent->name == config.init_from) return data.parent;
  Model model = load_model(config.init_from);
  model.seen = seen_by(config.init_from, model, team, config.data.path);
  return std::make_shared<const Parent>(Parent{config.init_from, std::move(model)});
}

Seen seen_at_start(const Config& config, const RunData& data, Team& team) {
  const auto parent = parent_of(config, data, team);
  return parent ? parent->model.seen : Seen{.complete = true};
}

void hold_out_from_start(const Config& config, RunData& data, Team& team) {
  const auto parent = parent_of(config, data, team);
  if (!parent || parent == data.parent) return;
  data.parent = parent;
  const Seen& seen = parent->model.seen;
  if (!seen.complete) {
    data.notes.push_back(fmt::format(
        "not all that {} was trained on is known, so this run's validation and test pictures may "
        "be among it",
        config.init_from));
  }
  DataForms forms(data.source, data_request(config.data), team);
  const Index wanted = data.validation.size();
  const Index spoilt = forms.make_validation_unseen(data, seen, config.data);
  if (spoilt == 0) return;
  if (data.validation.empty()) {
    throw InputError(
        "{} {} trained on every picture of {} that could be held out, so none is left for "
        "validation; {}",
        config.init_from, seen.complete ? "was" : "may have been", data.source->name,
        config.data.folds > 0
            ? "folds need a model that was trained on other data"
            : "name new ones with data.validation_path, or set data.validation=0");
  }
  data.notes.push_back(
      fmt::format("{} was trained on {} of the {} pictures to be held out{}; "
                  "validation takes {} that it has not seen",
                  config.init_from, with_commas(spoilt), with_commas(wanted),
                  config.data.group.empty() ? "" : ", or on their groups",
                  with_commas(data.validation.size())));
}

}  // namespace convnet
