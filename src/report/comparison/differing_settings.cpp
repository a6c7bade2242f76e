#include "report/comparison/differing_settings.h"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

namespace convnet::report {
namespace {

constexpr Index most_layer_columns = 4;

bool is_layer_key(std::string_view key) {
  return std::ranges::none_of(std::array{"data.", "net.", "train.", "augment."},
                              [&](const char* section) { return key.starts_with(section); });
}

bool is_of_layer(const SettingColumn& column) { return is_layer_key(column.key); }

/// Without those that a layer merely takes from [net], which would repeat its column.
std::vector<Setting> own_settings(const Config& config) {
  const std::vector<Setting> all = settings(config);
  std::vector<Setting> own;
  for (const auto& [key, value] : all) {
    const Setting of_net{"net" + key.substr(key.rfind('.')), value};
    if (is_layer_key(key) && std::ranges::contains(all, of_net)) continue;
    own.push_back({key, value == "\"\"" ? "" : value});
  }
  return own;
}

bool is_the_same_for_all(const SettingColumn& column) {
  return std::ranges::adjacent_find(column.values, std::not_equal_to()) == column.values.end();
}

/// For each run, the number of its values in the columns that `counts`, by first appearance.
std::vector<Index> kinds_by(std::span<const SettingColumn> columns, Index runs,
                            bool (*counts)(const SettingColumn&)) {
  std::map<std::vector<std::string_view>, Index> numbers;
  std::vector<Index> kinds;
  for (Index run = 0; run < runs; ++run) {
    std::vector<std::string_view> values;
    for (const SettingColumn& column : columns) {
      if (counts(column)) values.emplace_back(column.values[run]);
    }
    kinds.push_back(numbers.emplace(values, std::ssize(numbers)).first->second);
  }
  return kinds;
}

/// Data sets that have one name and differ all the same are numbered.
void tell_data_apart(std::span<const FoundRun> runs, SettingColumn& names) {
  std::map<std::string, std::map<std::string, Index>> versions;
  for (const FoundRun& run : runs) {
    auto& known = versions[run.record.data.name];
    known.emplace(run.record.data.checksum, std::ssize(known) + 1);
  }
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& known = versions[runs[i].record.data.name];
    if (known.size() == 1) continue;
    names.values[i] += fmt::format(" (version {})", known.at(runs[i].record.data.checksum));
  }
}

}  // namespace

std::vector<SettingColumn> differing_settings(std::span<const FoundRun> runs) {
  std::vector<SettingColumn> columns;
  std::map<std::string, std::size_t> places;
  for (std::size_t run = 0; run < runs.size(); ++run) {
    for (auto& [key, value] : own_settings(runs[run].config)) {
      const auto [place, fresh] = places.emplace(key, columns.size());
      if (fresh) columns.push_back({key, std::vector<std::string>(runs.size())});
      columns[place->second].values[run] = std::move(value);
    }
  }
  if (!runs.empty()) tell_data_apart(runs, columns[places.at("data.path")]);
  std::erase_if(columns, is_the_same_for_all);
  if (std::ranges::count_if(columns, is_of_layer) <= most_layer_columns) return columns;

  SettingColumn networks{"network"};
  for (const Index kind : kinds_by(columns, std::ssize(runs), is_of_layer)) {
    networks.values.push_back(fmt::format("#{}", kind + 1));
  }
  std::erase_if(columns, is_of_layer);
  columns.insert(columns.begin(), std::move(networks));
  return columns;
}

std::vector<Index> recipes_of(std::span<const SettingColumn> columns, Index runs) {
  return kinds_by(columns, runs, [](const SettingColumn& column) {
    return !column.key.starts_with("train.") || !column.key.ends_with("seed");
  });
}

}  // namespace convnet::report
