#include "sweep/out_of_fold.h"

#include <algorithm>
#include <functional>
#include <set>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "convnet/train/scorer.h"
#include "eval/probabilities.h"
#include "io/csv_writer.h"
#include "sweep/run_files.h"
#include "train/held_out.h"

namespace convnet {
namespace {

constexpr std::size_t most_suspects = 32;

/// What the runs that held a picture out make of it, on average.
struct HeldOutPicture {
  SampleId id = 0;
  int fold = 0;
  int label = 0;
  /// The likeliest other class.
  int rival = 0;
  double label_probability = 0;
  double rival_probability = 0;
  /// The share of the runs that name its label.
  double right = 0;

  /// Unlike the label's probability alone, this passes over pictures that look like no class.
  double margin() const { return label_probability - rival_probability; }
  int predicted() const { return margin() < 0 ? rival : label; }
  double probability() const { return std::max(label_probability, rival_probability); }
};

/// `runs` are one arm's on one fold.
void add_fold(const Design& design, const std::vector<const Trial*>& runs,
              const std::filesystem::path& folder, Team& team, std::vector<HeldOutPicture>& all) {
  RunData data = design.data(*runs.front());
  hold_out_from_start(design.config(*runs.front()), data, team);
  const Samples& held_out = data.validation;
  const Index classes = data.classes();
  std::vector<double> sums(held_out.size() * classes);
  std::vector<double> right(held_out.size());
  double models = 0;
  for (const Trial* run : runs) {
    const std::optional<Model> model = intact_model(folder / run->folder);
    if (!model) continue;
    ++models;
    const std::vector<float> scores = Scorer(*model, team).scores(*held_out.data, held_out.ids);
    for (Index i = 0; i < held_out.size(); ++i) {
      const auto own = std::span(scores).subspan(i * classes, classes);
      const auto sum = std::span(sums).subspan(i * classes, classes);
      std::ranges::transform(sum, softmax(own), sum.begin(), std::plus());
      right[i] += best_class(own) == held_out.data->labels[held_out.ids[i]] ? 1 : 0;
    }
  }
  for (Index i = 0; models > 0 && i < held_out.size(); ++i) {
    const auto sum = std::span(sums).subspan(i * classes, classes);
    const int label = held_out.data->labels[held_out.ids[i]];
    const double own = std::exchange(sum[label], -1);
    const auto rival = std::ranges::max_element(sum);
    all.push_back({held_out.ids[i], runs.front()->fold, label,
                   static_cast<int>(rival - sum.begin()), own / models, *rival / models,
                   right[i] / models});
  }
}

/// From the likeliest to be mislabelled. Failed runs know nothing of any picture.
std::vector<HeldOutPicture> judge_pictures(const Design& design, const ArmSummary& arm,
                                           const std::vector<Trial>& trials,
                                           const std::filesystem::path& folder, Team& team) {
  std::set<std::string> sound;
  for (const SeedResult& run : arm.runs) {
    if (!run.failed) sound.insert(run.folder);
  }
  std::vector<std::vector<const Trial*>> by_fold(design.plan().folds);
  for (const Trial& trial : trials) {
    if (design.plan().arms[trial.arm].name != arm.name || !sound.contains(trial.folder)) continue;
    by_fold[trial.fold - 1].push_back(&trial);
  }
  std::vector<HeldOutPicture> pictures;
  for (const auto& runs : by_fold) {
    if (!runs.empty()) add_fold(design, runs, folder, team, pictures);
  }
  std::ranges::sort(pictures, {}, [](const auto& it) { return std::pair(it.margin(), it.id); });
  return pictures;
}

std::vector<ClassRecall> recalls_of(std::span<const HeldOutPicture> pictures, const Data& source) {
  std::vector<ClassRecall> classes;
  classes.reserve(source.classes.size());
  for (const std::string& name : source.classes) classes.push_back({name});
  for (const HeldOutPicture& picture : pictures) {
    ++classes[picture.label].pictures;
    classes[picture.label].recall += picture.right;
  }
  std::erase_if(classes, [](const ClassRecall& it) { return it.pictures == 0; });
  for (ClassRecall& it : classes) it.recall /= static_cast<double>(it.pictures);
  return classes;
}

void add_finding(const std::string& arm, std::span<const HeldOutPicture> pictures,
                 const Data& source, Suspects& all) {
  Tensor& pixels = all.pictures.tensors[fmt::to_string(all.findings.size())];
  OutOfFold& finding = all.findings.emplace_back(OutOfFold{arm, recalls_of(pictures, source)});
  for (const HeldOutPicture& picture : pictures) {
    const Suspect suspect{picture.id,
                          source.file_name(source.train, picture.id),
                          source.classes[picture.label],
                          source.classes[picture.predicted()],
                          picture.label_probability,
                          picture.probability()};
    all.csv += csv_row(
        std::vector{suspect.file, fmt::to_string(suspect.index), suspect.label, suspect.predicted,
                    fmt::format("{:.6f}", suspect.label_probability),
                    fmt::format("{:.6f}", suspect.probability), fmt::to_string(picture.fold), arm});
    if (picture.margin() >= 0 || finding.suspects.size() == most_suspects) continue;
    finding.suspects.push_back(suspect);
    const std::span image = source.train.image(picture.id);
    pixels.values.insert(pixels.values.end(), image.begin(), image.end());
  }
  const Shape shape = source.train.shape;
  pixels.shape = {std::ssize(finding.suspects), shape.height, shape.width, shape.channels};
}

}  // namespace

Suspects find_suspects(const Design& design, const Summary& summary,
                       const std::vector<Trial>& trials, const std::filesystem::path& folder,
                       Team& team) {
  Suspects all{.csv = "file,index,label,predicted,label_probability,probability,fold,arm\n"};
  if (summary.folds == 0 || !summary.complete) return all;
  for (std::size_t place = 0; place < summary.arms.size(); ++place) {
    const ArmSummary& arm = summary.arms[place];
    if (!std::ranges::contains(summary.best, arm.name)) continue;
    add_finding(arm.name, judge_pictures(design, arm, trials, folder, team),
                *design.data(place).source, all);
  }
  return all;
}

}  // namespace convnet
