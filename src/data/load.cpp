#include "convnet/data/load.h"

#include <algorithm>
#include <set>
#include <utility>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/lookup.h"
#include "data/discover/manifest.h"
#include "data/read/class_names.h"
#include "data/read/memory_parts.h"
#include "data/read/read_part.h"
#include "io/checksum.h"
#include "io/file.h"

namespace convnet {

namespace {

/// A part to be read, and then the result.
struct PartJob {
  Part part;
  PartSource source;
  RawPart raw;
};

/// The part that is named `part`, or else the only one.
PartSource take_part(Sources& sources, Part part, const Place& place,
                     std::optional<Part>& stand_in) {
  if (sources.contains(part)) return std::move(sources.extract(part).mapped());
  const std::optional<Part> own = sources.begin()->first;
  const bool alone = sources.size() == 1 && (own != Part::train || !is_directory(place.path));
  if (alone || (!own && part == Part::train)) {
    stand_in = own;
    return std::move(sources.extract(own).mapped());
  }
  std::vector<std::string> names;
  for (const auto& [name, source] : sources) {
    names.emplace_back(to_string(name.value_or(Part::train)));
  }
  throw InputError("{} has no {} part, only {}", place.path.string(), to_string(part),
                   list_some(names));
}

/// Arrays have no path.
Place place_of(const std::string& source) {
  return source == arrays_source ? Place{.name = "arrays"} : look_up_data(source);
}

/// Tells `data` what the manifest says, and gives the parts.
Sources find_sources(const DataRequest& request, const Place& place, const Choices& choices,
                     Data& data, std::vector<std::string>& left_out, Team& team) {
  if (place.path.empty()) return sources_in_memory(request);
  Manifest manifest = make_manifest(place.path, choices, team);
  std::ranges::move(manifest.notes, std::back_inserter(data.notes));
  std::ranges::move(manifest.skipped, std::back_inserter(data.skipped));
  std::ranges::move(manifest.left_out, std::back_inserter(left_out));
  data.inputs.insert(data.inputs.end(), manifest.inputs.begin(), manifest.inputs.end());
  return std::move(manifest.parts);
}

std::vector<PartJob> plan_parts(const DataRequest& request, Data& data,
                                std::vector<std::string>& left_out, Team& team) {
  const Place place = place_of(request.source);
  data.name = place.name;
  data.path = place.path;
  data.subset = request.subset.empty() ? place.subset : request.subset;
  Sources sources = find_sources(
      request, place, {Subset(data.subset), request.labels, request.label_column, request.group},
      data, left_out, team);
  const std::optional<Location> class_names = sources.begin()->second.class_names;

  std::vector<PartJob> jobs;
  for (const Part part : request.parts) {
    const std::string& separate = part == Part::test         ? request.test
                                  : part == Part::validation ? request.validation
                                                             : std::string();
    if (!separate.empty()) {
      const Place other = place_of(separate);
      Sources found = find_sources(request, other,
                                   {Subset(other.subset), "", request.label_column, request.group},
                                   data, left_out, team);
      std::optional<Part> ignored;
      PartSource source = take_part(found, part, other, ignored);
      if (!source.class_names) source.class_names = class_names;
      source.account = fmt::format("from {}, {}", other.name, source.account);
      jobs.push_back({part, std::move(source)});
    } else if (jobs.empty() || sources.contains(part)) {
      if (jobs.empty()) data.undivided = !sources.contains(part);
      jobs.push_back({part, take_part(sources, part, place, data.stand_in)});
      data.undivided = data.undivided && !data.stand_in;
    }
  }
  return jobs;
}

/// The training part comes first, and sets the shape and the scale of the others.
void read_parts(std::vector<PartJob>& jobs, DataRequest& request, Team& team) {
  std::vector<std::vector<RawPart>> files(jobs.size());
  std::vector<std::pair<const DataFile*, RawPart*>> side_by_side;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    const std::vector<DataFile>& sources = jobs[job].source.files;
    files[job].resize(sources.size());
    for (std::size_t at = 0; at < sources.size(); ++at) {
      if (reads_on_one_thread(sources[at])) {
        side_by_side.emplace_back(&sources[at], &files[job][at]);
      }
    }
  }
  team.for_each(std::ssize(side_by_side), [&](Index at, int /*worker*/) {
    *side_by_side[at].second = read_file_of_pictures(*side_by_side[at].first, request, team);
  });
  for (const bool training : {true, false}) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      if ((jobs[job].part == Part::train) != training) continue;
      jobs[job].raw = read_part(jobs[job].source, std::move(files[job]), request, team);
    }
  }
}

void drop_unlabelled(std::vector<PartJob>& jobs, FunctionRef<bool(const PartJob&)> unlabelled,
                     const DataRequest& request, Data& data, std::vector<std::string>& left_out) {
  const Part first = jobs.front().part;
  std::erase_if(jobs, [&](const PartJob& job) {
    if (!unlabelled(job) || (job.part == first && request.labels_optional)) return false;
    const PartSource& source = job.source;
    // Competitions hold back their test labels, but IDX files always come in pairs.
    const bool idx = !source.files.empty() && source.files.front().idx;
    if (job.part == first || (idx && !request.labels_optional)) {
      throw InputError("{} has no labels ({}), so it cannot be {}; convnet-predict can classify it",
                       source.name, source.why_unlabelled,
                       job.part == Part::train ? "trained on" : "scored");
    }
    data.notes.push_back(
        fmt::format("left out {}, which has no labels ({}); convnet-predict can classify it",
                    source.name, source.why_unlabelled));
    left_out.push_back(
        fmt::format("the {} part, which has no labels: {}", to_string(job.part), source.account));
    return true;
  });
}

void note_scale(Data& data) {
  const PixelRange range = data.preparation.range.value_or(PixelRange{});
  if (range == PixelRange{}) return;
  data.notes.push_back(fmt::format(
      "values from {:g} to {:g} are scaled to 0 to 255 in every part; data.range sets other ends",
      range.low, range.high));
}

std::string data_checksum(const Data& data, Team& team) {
  constexpr Index block = Index{1} << 20;
  std::string summary;
  for (const Part part : every<Part>()) {
    const std::string_view pixels = bytes_of(data[part].bytes());
    std::vector<std::uint64_t> hashes(ceil_div(std::ssize(pixels), block));
    team.for_each(std::ssize(hashes), [&](Index index, int /*worker*/) {
      hashes[index] = hash_bytes(pixels.substr(index * block, block));
    });
    summary += fmt::format("{} {} {}\n", to_string(data[part].shape), checksum(bytes_of(hashes)),
                           checksum(bytes_of(data[part].labels)));
    for (const std::string& group : data[part].groups) summary += group + '\0';
  }
  for (const auto* names : {&data.classes, &data.unknown_classes}) {
    for (const std::string& name : *names) summary += name + '\0';
  }
  return checksum(summary);
}

}  // namespace

const Dataset& Data::operator[](Part part) const {
  return part == Part::train ? train : part == Part::test ? test : validation;
}

Dataset& Data::operator[](Part part) { return const_cast<Dataset&>(std::as_const(*this)[part]); }

std::vector<std::string> Data::all_classes() const {
  std::vector<std::string> all = classes;
  all.insert(all.end(), unknown_classes.begin(), unknown_classes.end());
  return all;
}

std::string Data::file_name(const Dataset& part, SampleId sample) const {
  if (part.files.empty()) return "";
  const std::filesystem::path file =
      std::filesystem::absolute(part.files[sample]).lexically_normal();
  for (std::size_t at = 0; at <= inputs.size(); ++at) {
    const std::filesystem::path below = file.lexically_relative(at == 0 ? path : inputs[at - 1]);
    if (!below.empty() && below != "." && *below.begin() != "..") {
      return decode_text(below.native());
    }
  }
  return decode_text(file.filename().native());
}

Data load_data(const DataRequest& request, Team& team) {
  Data data{.arrays = request.arrays};
  std::vector<std::string> left_out;
  std::vector<PartJob> jobs = plan_parts(request, data, left_out, team);
  // Picture files are known to lack labels without being decoded.
  drop_unlabelled(
      jobs,
      [](const PartJob& job) {
        return job.source.files.empty() && job.source.pictures.labels.indices.empty();
      },
      request, data, left_out);
  DataRequest settled = request;
  if (request.preparation) settled.fit = request.preparation->fit;
  read_parts(jobs, settled, team);
  drop_unlabelled(
      jobs, [](const PartJob& job) { return job.raw.data.labels.empty(); }, request, data,
      left_out);
  data.preparation = settled.preparation.value_or(Preparation{});
  if (!request.preparation && !request.range) note_scale(data);
  std::vector<RawPart*> parts;
  parts.reserve(jobs.size());
  for (PartJob& job : jobs) parts.push_back(&job.raw);
  match_classes(parts, request.classes, data);

  data.train.shape = data.validation.shape = data.test.shape = jobs.front().raw.data.shape;
  for (PartJob& job : jobs) {
    data[job.part] = std::move(job.raw.data);
    if (job.part == Part::train) data.why_ungrouped = std::move(job.raw.why_ungrouped);
    data.manifest.push_back(fmt::format("{}: {}{}{}", to_string(job.part), job.source.account,
                                        job.raw.account.empty() ? "" : "; ", job.raw.account));
    for (const std::string& note : job.raw.notes) {
      if (std::ranges::find(data.notes, note) == data.notes.end()) data.notes.push_back(note);
    }
    std::ranges::copy(job.raw.skipped, std::back_inserter(data.skipped));
  }
  add_groups_in_memory(request, data.train);
  for (const std::string& line : left_out) data.manifest.push_back("left out " + line);
  // Paths may hold any bytes, but these lines go into JSON.
  for (auto* lines : {&data.manifest, &data.notes, &data.skipped}) {
    for (std::string& line : *lines) line = decode_text(line);
  }
  data.checksum = data_checksum(data, team);
  return data;
}

}  // namespace convnet
