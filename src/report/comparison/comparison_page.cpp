#include "report/comparison/comparison_page.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "core/text.h"
#include "io/folder_lock.h"
#include "report/comparison/differing_settings.h"
#include "report/run/sections.h"
#include "sweep/grid.h"
#include "sweep/statistics.h"
#include "sweep/summary_tables.h"

namespace convnet::report {
namespace {

constexpr Index most_drawn_runs = 200;
/// Solid lines, then dashed ones. The rest are grey.
constexpr Index named_recipes = 2 * colour_count;

Markup linked_name(const FoundFolder& found, const std::filesystem::path& from) {
  const std::filesystem::path file = found.folder / report_file_name;
  const std::filesystem::path way = relative(file, from);
  // A way by the root would spell out the whole path.
  const bool near =
      std::ranges::count(way, "..") + 1 < std::ranges::distance(from) || *way.begin() != "..";
  return link(exists(file) && near ? way : "", html("{}", found.name));
}

std::string outcome_of(const FoundRun& run) {
  const RunRecord& record = run.record;
  if (record.status == RunStatus::running && !FolderLock::is_held(run.folder)) return "killed";
  if (record.status == RunStatus::done && record.at_chance) return "at chance";
  return std::string(to_string(record.status));
}

class RunComparison {
 public:
  explicit RunComparison(std::vector<FoundRun> runs)
      : runs_(std::move(runs)),
        columns_(differing_settings(runs_)),
        recipe_of_(recipes_of(columns_, std::ssize(runs_))) {
    for (Index run = 0; run < std::ssize(runs_); ++run) recipes_[recipe_of_[run]].push_back(run);
  }

  Markup warnings() const {
    if (runs_.size() < 2) return {};
    Markup code = html(
        "<p class='lead'>A row is one run, so a small difference between two may be seed noise; "
        "<code>convnet-sweep</code> tells. Choose by validation: the highest of many test figures "
        "is too high by luck.</p>");
    std::set<std::string> data;
    for (const FoundRun& run : runs_) data.insert(run.record.data.checksum);
    if (data.size() > 1) {
      code += notice("These runs are on different data, so their figures do not all compare.");
    }
    if (any([](const RunRecord& it) { return it.data.overlap > 0; })) {
      code += notice("Some runs were trained on test pictures; their own reports say how many.");
    }
    return code;
  }

  Markup runs_table(const std::filesystem::path& folder) const {
    if (runs_.empty()) return {};
    Columns figures = first_column(folder);
    using Record = const RunRecord&;
    const auto add = [&](const char* name, FunctionRef<std::string(Record)> cell) {
      figures.add(name, '>', [&](Index run) { return cell(runs_[run].record); });
    };
    // The results go first, where many settings cannot push them out of view.
    figures.add("outcome", '<', [&](Index run) { return outcome_of(runs_[run]); });
    add("validation accuracy", [](Record it) { return percentage(it.validation_accuracy); });
    add("test accuracy", [](Record it) { return percentage(it.test_accuracy); });
    if (any([](Record it) { return it.data.uneven; })) {
      add("balanced validation",
          [](Record it) { return percentage(it.validation_balanced_accuracy); });
      add("balanced test", [](Record it) { return percentage(it.test_balanced_accuracy); });
      add("majority baseline", [](Record it) { return percentage(it.data.majority_baseline); });
    }
    for (const SettingColumn& column : columns_) {
      figures.add(column.key == "data.path" ? "data" : short_key(column.key), '<',
                  [&](Index run) { return column.values[run]; });
    }
    add("epochs done",
        [](Record it) { return with_commas(std::max<Index>(std::ssize(it.epochs) - 1, 0)); });
    add("parameters", [](Record it) { return with_commas(it.parameters); });
    add("seconds", [](Record it) { return seconds_text(it.seconds); });
    return card("The results, and the settings that differ", table(figures.rows, figures.alignment),
                "A heading sorts the table, and a box shows or hides the run's curves.");
  }

  /// Only where some recipe has several seeds.
  Markup seeds_table() const {
    if (recipes_.size() == runs_.size()) return {};
    std::vector<std::vector<std::string>> rows{
        {"runs", "finished", "diverged", "mean validation", "SD", "mean test", "SD"}};
    for (const auto& [recipe, members] : recipes_) {
      std::array<std::vector<double>, 2> parts;
      Index finished = 0;
      Index diverged = 0;
      for (const Index run : members) {
        const RunRecord& record = runs_[run].record;
        finished += record.finished() ? 1 : 0;
        diverged += record.status == RunStatus::diverged ? 1 : 0;
        if (record.validation_accuracy) parts[0].push_back(*record.validation_accuracy);
        if (record.test_accuracy) parts[1].push_back(*record.test_accuracy);
      }
      auto& row = rows.emplace_back(
          std::vector{recipe_name(recipe), with_commas(finished), with_commas(diverged)});
      for (const std::vector<double>& values : parts) {
        const Spread spread = spread_of(values);
        row.insert(row.end(), {percentage(spread.mean), in_points(spread.sd)});
      }
    }
    return card("Over seeds", table(rows, "<>>>>>>"),
                "Accuracies of the runs that differ in their seeds alone, without those that "
                "diverged. Standard deviations are in points.");
  }

  Markup curves() const {
    using Row = const EpochRecord&;
    const Ruler loss{.title = "loss, log scale", .logarithmic = true};
    const Ruler error{.title = "error, log scale", .logarithmic = true, .percent = true};
    const auto error_of = [](std::optional<double> accuracy) {
      return accuracy ? std::optional(1 - *accuracy) : std::nullopt;
    };
    Markup charts =
        cards(overlay("Validation error", error,
                      [&](Row it) { return error_of(it.validation_accuracy); }) +
              overlay("Validation loss", loss, [](Row it) { return it.validation_loss; })) +
        cards(
            overlay("Training error", error, [&](Row it) { return error_of(it.train_accuracy); }) +
            overlay("Training loss", loss, [](Row it) { return it.train_loss; }));
    if (charts.empty()) return charts;
    return html(
               "<p>Runs that differ in their seeds alone share a colour, and a cross marks the "
               "last epoch of one that diverged. A loss is the one that the run trains on.{}</p>",
               std::ssize(runs_) > most_drawn_runs
                   ? fmt::format(" These are the first {} runs.", most_drawn_runs)
                   : "") +
           charts;
  }

 private:
  struct Columns {
    void add(std::string_view name, char side, FunctionRef<std::string(Index run)> cell) {
      alignment += side;
      rows[0].push_back(html("{}", name));
      for (Index run = 1; run < std::ssize(rows); ++run)
        rows[run].push_back(html("{}", cell(run - 1)));
    }

    std::vector<std::vector<Markup>> rows;
    std::string alignment;
  };

  Columns first_column(const std::filesystem::path& folder) const {
    Columns figures{{{html("run")}}, "<"};
    for (Index run = 0; run < std::ssize(runs_); ++run) {
      const Markup box = html(
          "<input type='checkbox' checked class='c{}' data-series='{}' aria-label='Show its "
          "curves'>",
          colour_of(run), run);
      figures.rows.push_back(
          {html("<span class='keyed'>{}{}</span>", run < most_drawn_runs ? box : Markup{},
                linked_name(runs_[run], folder))});
    }
    return figures;
  }

  bool any(FunctionRef<bool(const RunRecord&)> holds) const {
    return std::ranges::any_of(runs_, holds, &FoundRun::record);
  }

  /// One recipe's seeds would otherwise be all alike.
  Index kind_of(Index run) const { return recipes_.size() == 1 ? run : recipe_of_[run]; }
  int colour_of(Index run) const {
    return kind_of(run) < named_recipes ? static_cast<int>(kind_of(run) % colour_count) : grey;
  }

  std::string recipe_name(Index recipe) const {
    const std::vector<Index>& members = recipes_.at(recipe);
    const std::string& first = runs_[members.front()].name;
    return members.size() == 1 ? first : fmt::format("{} and {} more", first, members.size() - 1);
  }

  Markup overlay(std::string_view title, const Ruler& y, EpochValue value_of) const {
    std::vector<Series> all;
    std::set<Index> named;
    for (Index run = 0; run < std::min(std::ssize(runs_), most_drawn_runs); ++run) {
      const FoundRun& found = runs_[run];
      Series series = epoch_series(found.record, {}, value_of);
      if (series.line.empty()) continue;
      series.colour = colour_of(run);
      series.dashed = series.colour != grey && kind_of(run) >= colour_count;
      series.failed = found.record.status == RunStatus::diverged;
      series.tooltip = found.name;
      series.number = run;
      if (series.colour != grey && named.insert(kind_of(run)).second) {
        series.name = recipes_.size() == 1 ? found.name : recipe_name(recipe_of_[run]);
      }
      all.push_back(std::move(series));
    }
    std::ranges::stable_partition(all, [](const Series& it) { return it.colour == grey; });
    return card(title, line_chart(epoch_ruler(), y, all));
  }

  std::vector<FoundRun> runs_;
  std::vector<SettingColumn> columns_;
  std::vector<Index> recipe_of_;
  /// The runs of each.
  std::map<Index, std::vector<Index>> recipes_;
};

Markup sweeps_table(std::span<const FoundSweep> sweeps, const std::filesystem::path& folder) {
  if (sweeps.empty()) return {};
  std::vector<std::vector<Markup>> rows{as_markup({"sweep", "verdict", "arms", "runs"})};
  for (const FoundSweep& sweep : sweeps) {
    rows.push_back(
        as_markup({"", sweep.verdict, with_commas(sweep.arms), with_commas(sweep.runs)}));
    rows.back().front() = linked_name(sweep, folder);
  }
  return card("Each sweep's verdict", table(rows, "<<>>"));
}

}  // namespace

std::string comparison_page(Found found, const std::filesystem::path& folder) {
  std::vector<std::string> unread;
  const auto is_unread = [&](const FoundFolder& it) {
    if (!it.fault.empty()) unread.push_back(it.name);
    return !it.fault.empty();
  };
  std::erase_if(found.runs, is_unread);
  std::erase_if(found.sweeps, is_unread);
  Markup header = html("<h1>{}{}</h1>", counted(std::ssize(found.runs), "run"),
                       found.sweeps.empty() ? Markup{}
                                            : html(" <span>and {}</span>",
                                                   counted(std::ssize(found.sweeps), "sweep")));
  const RunComparison runs(std::move(found.runs));
  header += runs.warnings();
  if (!unread.empty()) {
    header +=
        notice("Left out, as they are damaged or have no results yet: " + list_some(unread) + '.');
  }
  return page(comparison_title,
              html("<header><p class='name'>Comparison</p>{}</header>\n", header) +
                  section("Runs", runs.runs_table(folder) + runs.seeds_table()) +
                  section("Learning", runs.curves()) +
                  section("Sweeps", sweeps_table(found.sweeps, folder)));
}

}  // namespace convnet::report
