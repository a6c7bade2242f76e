#include "data/discover/picture_set.h"

#include <algorithm>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "convnet/core/error.h"
#include "core/text.h"
#include "data/discover/leading_class.h"
#include "data/discover/picture_groups.h"
#include "data/discover/picture_tables.h"
#include "data/file_names.h"
#include "io/file.h"
#include "io/limits.h"

namespace convnet {

namespace {

class PicturePlanner {
 public:
  PicturePlanner(Survey& found, const Choices& choices, const std::filesystem::path& path)
      : found_(found), choices_(choices), place_(path), classes_(place_) {
    refuse_masks(found, place_);
    reading_ = read_folders(found, choices, place_);
    const auto is_class = [](const FolderRole& role) { return !role.class_folder.empty(); };
    const auto is_csv = [](const DataFile& file) { return extension_of(file.name) == "csv"; };
    if (choices.labels.empty() && std::ranges::none_of(reading_.roles, is_class) &&
        std::ranges::none_of(found.files, is_csv)) {
      add_companions(path, found);
    }
    pictures_.reserve(found.pictures());
    for (std::int32_t folder = 0; folder < std::ssize(found.folders); ++folder) {
      for (Location& file : std::exchange(found.folders[folder].files, {})) {
        pictures_.push_back({std::move(file), folder, reading_.roles[folder].part});
      }
    }
  }

  Manifest plan() {
    tables_ = read_picture_tables(found_, pictures_, reading_, choices_);
    std::vector<bool> labelling;
    labelling.reserve(tables_.size());
    for (const PictureTable& table : tables_) labelling.push_back(overrules_folders(table));
    for (std::size_t at = 0; at < tables_.size(); ++at) take_rows(at, labelling[at]);
    label_by_folders();
    divide();
    for (auto& [part, members] : parts_) label_by_names(part, members);
    for (auto& [part, members] : parts_) set_unlabelled_aside(part, members);
    drop_loose_pictures();
    find_groups();
    for (auto& [part, members] : parts_) add_part(part, members);
    return std::move(manifest_);
  }

 private:
  using Members = std::vector<Index>;

  const FolderRole& role_of(const Picture& picture) const { return reading_.roles[picture.folder]; }
  std::string name_of(const Picture& picture) const {
    return picture.file.path.substr(found_.root.size() + 1);
  }

  /// False for a table that only lists the pictures of class folders.
  bool overrules_folders(const PictureTable& table) {
    if (!table.labels) return false;
    std::set<std::pair<std::string_view, std::int32_t>> pairs;
    std::set<std::string_view> folders;
    std::set<std::int32_t> labels;
    for (std::size_t row = 0; row < table.pictures.size(); ++row) {
      if (table.pictures[row] < 0) continue;
      const std::string& folder = role_of(pictures_[table.pictures[row]]).class_folder;
      pairs.emplace(folder, table.labels->labels.indices[row]);
      folders.insert(folder);
      labels.insert(table.labels->labels.indices[row]);
    }
    const bool asked = choices_.names_labels() || !choices_.label_column.empty();
    const bool alike = pairs.size() == folders.size() && pairs.size() == labels.size();
    // One that lies in a class's folder tells of that class's boxes or breeds.
    const bool inside =
        folders.size() == 1 &&
        ('/' + table.file->folder + '/').contains(fmt::format("/{}/", *folders.begin()));
    if ((alike || inside) && !asked && !folders.contains("")) return false;
    if (!asked && !alike && folders.size() - folders.count("") > 1) {
      throw InputError(
          "{}: the labels in {} are not those of the folders that the pictures lie in; take the "
          "table's with data.label_column = {}, or the folders' with data.label_column = none",
          table.file->location.path, table.labels->account,
          table.labels->column.empty() ? "its number" : table.labels->column);
    }
    for (const Index picture : table.pictures) {
      if (picture >= 0 && !role_of(pictures_[picture]).class_folder.empty()) {
        overruled_.insert(role_of(pictures_[picture]).part);
      }
    }
    return true;
  }

  void take_rows(std::size_t at, bool labelling) {
    const PictureTable& table = tables_[at];
    const std::string& file = table.file->location.path;
    bool useful = labelling || table.groups;
    for (std::size_t row = 0; row < table.pictures.size(); ++row) {
      if (table.pictures[row] < 0) continue;
      Picture& picture = pictures_[table.pictures[row]];
      const Labels* labels = labelling && table.labels ? &table.labels->labels : nullptr;
      const std::int32_t label =
          labels ? classes_.index_of(labels->names[labels->indices[row]]) : picture.label;
      const std::optional<Part> part = table.parts[row];
      const bool moved = part && placed_.contains(table.pictures[row]) && picture.part != part;
      if (moved || (picture.label >= 0 && picture.label != label)) {
        throw InputError("{}, line {}: {} already has another {} from {}; {}", file,
                         table.lines[row], name_of(picture), moved ? "part" : "label",
                         tables_[picture.table].file->name,
                         picture.table == static_cast<Index>(at)
                             ? "each picture needs one"
                             : "choose tables with data.labels_path or data.subset = -WORD");
      }
      useful = useful || (part && picture.part != part);
      if (part) picture.part = part;
      if (part) placed_.insert(table.pictures[row]);
      if (labelling || picture.table < 0) picture.table = at;
      picture.label = label;
    }
    if (!useful) return;
    manifest_.used.insert(file);
    if (!labelling || !table.labels) return;
    if (!table.labels->left_out.empty()) {
      manifest_.notes.push_back(fmt::format("{}: labels are taken from {}; left out column {}",
                                            file, table.labels->account, table.labels->left_out));
    }
    skip_few(table.missing, std::ssize(table.pictures), file + " names pictures that are missing",
             file);
  }

  /// As with damaged pictures, a few are skipped. More must be asked for.
  void skip_few(const std::vector<std::string>& faults, Index among, const std::string& what,
                const std::string& table) {
    if (100 * std::ssize(faults) <= among) {
      std::ranges::copy(faults, std::back_inserter(manifest_.skipped));
    } else if (choices_.names_labels() || !choices_.subset.empty()) {
      manifest_.leave_out(fmt::format("{} of {}, since {}. For one, {}", faults.size(), among, what,
                                      faults.front()));
    } else {
      throw InputError(
          "{}: {} of {}, which is too many to skip. For one, {}; data.labels_path = {} reads those "
          "that match",
          what, faults.size(), among, faults.front(), table);
    }
  }

  void label_by_folders() {
    std::map<std::string, std::string> long_names;
    for (const DataFile& file : found_.files) {
      if (file.location.file_name() != class_name_file) continue;
      long_names[file.folder.substr(file.folder.rfind('/') + 1)] =
          decode_text(Stream(file.location).read_rest(limits::label_bytes));
      manifest_.used.insert(file.location.path);
    }
    std::vector<std::int32_t> labels(reading_.roles.size(), -1);
    for (Picture& picture : pictures_) {
      const auto& [part, folder] = role_of(picture);
      if (folder.empty() || overruled_.contains(part)) continue;
      if (labels[picture.folder] < 0) {
        labels[picture.folder] = classes_.index_of(
            long_names.contains(folder) ? long_names[folder] : class_of_folder(folder));
      }
      picture.label = labels[picture.folder];
      by_folders_ = true;
    }
    // Without a table that labels them, the pictures depend on the folders being read rightly.
    if (!reading_.doubt.empty() && (by_folders_ || tables_.empty())) {
      throw InputError("{}", reading_.doubt);
    }
    if (by_folders_) std::ranges::copy(reading_.notes, std::back_inserter(manifest_.notes));
  }

  /// Labelled pictures that nothing puts in a part belong to the training part, if there is one.
  void divide() {
    const bool has_train =
        std::ranges::find(pictures_, Part::train, &Picture::part) != pictures_.end();
    const bool train_has_folder =
        std::ranges::find(reading_.roles, Part::train, &FolderRole::part) != reading_.roles.end();
    for (Index at = 0; at < std::ssize(pictures_); ++at) {
      const Picture& picture = pictures_[at];
      if (!picture.part && picture.label >= 0 && train_has_folder && !choices_.subset.joins()) {
        throw InputError(
            "{} holds labelled pictures beside its parts, such as {}; leave them out with "
            "data.subset = -WORD, or train on them too with data.subset = train,test,WORD, "
            "where WORD is one in their path",
            place_, name_of(picture));
      }
      parts_[!picture.part && has_train && picture.label >= 0 ? Part::train : picture.part]
          .push_back(at);
    }
  }

  bool has_labels(const Members& members) const {
    return std::ranges::any_of(members, [&](Index at) { return pictures_[at].label >= 0; });
  }

  void label_by_names(std::optional<Part> part, const Members& members) {
    if (has_labels(members) || choices_.label_column == "none") return;
    for (const PictureTable& table : tables_) {
      const std::optional<Part> own = table.file->hints.part;
      if (!table.fault.empty() && (own ? own == part || !part : part != Part::test) &&
          (part || classes_.names().empty())) {
        throw InputError("{}", table.fault);
      }
    }
    const std::vector<std::string>& known = classes_.names();
    if (members.empty() || (!part && !known.empty())) return;
    std::vector<std::string_view> names;
    for (const Index at : members) names.push_back(pictures_[at].file.file_name());
    const auto leads = leading_classes(names, {known.begin(), known.end()});
    if (!leads) return;
    std::map<std::string_view, std::int32_t> labels;
    for (std::size_t at = 0; at < members.size(); ++at) {
      const auto [entry, fresh] = labels.try_emplace((*leads)[at]);
      if (fresh) entry->second = classes_.index_of(class_of_folder(entry->first));
      pictures_[members[at]].label = entry->second;
    }
    by_names_.insert(part);
    const auto first = std::ranges::min_element(names);
    manifest_.notes.push_back(
        fmt::format("{}: classes are taken from the file names, such as '{}' from {}", place_,
                    (*leads)[first - names.begin()], *first));
  }

  std::vector<std::string> names_of_pictures(const Members& members) const {
    std::vector<std::string> names;
    for (const Index at : members) names.push_back(name_of(pictures_[at]));
    std::ranges::sort(names);
    return names;
  }

  void leave_out(const Members& members) {
    manifest_.leave_out(fmt::format("{} without labels: {}",
                                    counted(std::ssize(members), "picture"),
                                    list_some(names_of_pictures(members), 3)));
  }

  /// Of a part that has labels, takes out the pictures that have none.
  void set_unlabelled_aside(std::optional<Part> part, Members& members) {
    if (!has_labels(members)) return;
    std::map<std::int32_t, std::int32_t> table_of_folder;
    for (const Index at : members) {
      const Picture& picture = pictures_[at];
      if (picture.label >= 0 && picture.table >= 0) table_of_folder[picture.folder] = picture.table;
    }
    // Pictures that a table has passed over lie among those it lists, and may be in no part.
    Members candidates = members;
    if (part == Part::train && parts_.contains(std::nullopt)) {
      Members& loose = parts_[std::nullopt];
      const auto others = std::partition(loose.begin(), loose.end(), [&](Index at) {
        return !table_of_folder.contains(pictures_[at].folder);
      });
      candidates.insert(candidates.end(), others, loose.end());
      loose.erase(others, loose.end());
    }
    Members unlisted;
    Members loose;
    for (const Index at : candidates) {
      if (pictures_[at].label < 0) {
        (table_of_folder.contains(pictures_[at].folder) ? unlisted : loose).push_back(at);
      }
    }
    std::erase_if(members, [&](Index at) { return pictures_[at].label < 0; });
    if (!unlisted.empty()) {
      const std::string& table =
          tables_[table_of_folder[pictures_[unlisted.front()].folder]].file->location.path;
      std::vector<std::string> faults = names_of_pictures(unlisted);
      for (std::string& name : faults) name = fmt::format("{} has no row in {}", name, table);
      skip_few(faults, std::ssize(candidates), place_ + " holds pictures without labels", table);
    }
    if (by_folders_ && loose.size() > members.size()) {
      throw InputError(
          "{} holds more pictures outside class folders than in them, such as {}; name a table of "
          "their labels with data.labels_path, or the folders to read with data.subset",
          place_, name_of(pictures_[loose.front()]));
    }
    if (!loose.empty()) leave_out(loose);
  }

  /// Beside parts, pictures without a part or labels are previews and the like.
  void drop_loose_pictures() {
    const auto loose = parts_.find(std::nullopt);
    if (loose == parts_.end() || parts_.size() == 1 || has_labels(loose->second)) return;
    if (!loose->second.empty()) leave_out(loose->second);
    parts_.erase(loose);
  }

  void find_groups() {
    if (choices_.group.empty()) return;
    groups_ = choices_.group == "folder" ? groups_by_folder(pictures_, found_, reading_, overruled_)
                                         : groups_by_table(pictures_, tables_);
  }

  std::string why_ungrouped() const {
    if (choices_.group == "folder") {
      return "its pictures lie in no folders but those of their classes and parts; lay them out as "
             "CLASS/GROUP/FILE";
    }
    const auto lacking =
        std::ranges::find_if(tables_, [](const PictureTable& it) { return !it.groups; });
    if (lacking == tables_.end()) {
      return "no table has that column for its pictures; `folder` takes them from subfolders";
    }
    return lacking->why_ungrouped.empty() ? lacking->fault : lacking->why_ungrouped;
  }

  std::string account_of(std::optional<Part> part, const Members& members) const {
    std::set<std::string> homes;
    std::set<std::int32_t> tables;
    std::int32_t folder = -1;
    const Archive* archive = nullptr;
    for (const Index at : members) {
      const Picture& picture = pictures_[at];
      if (picture.table >= 0) tables.insert(picture.table);
      if (picture.folder == folder && picture.file.archive.get() == archive) continue;
      std::tie(folder, archive) = std::pair(picture.folder, picture.file.archive.get());
      const std::string name = name_of(picture);
      const std::size_t slash = name.find('/');
      const bool is_class =
          by_folders_ && !archive && name.substr(0, slash) == role_of(picture).class_folder;
      homes.insert(slash == name.npos || is_class ? "./"
                                                  : name.substr(0, archive ? slash : slash + 1));
    }
    std::string account = fmt::format("{} in {}", counted(std::ssize(members), "picture"),
                                      list_some({homes.begin(), homes.end()}, 6));
    std::vector<std::string> sources;
    bool by_table = false;
    for (const std::int32_t at : tables) {
      const PictureTable& table = tables_[at];
      if (!manifest_.used.contains(table.file->location.path)) continue;
      const bool labels =
          table.labels &&
          (!by_folders_ || role_of(pictures_[members.front()]).class_folder.empty() ||
           !overruled_.empty());
      by_table = by_table || labels;
      sources.push_back(labels ? fmt::format("labels in {}, {}, joined by column {}",
                                             table.file->name, table.labels->account, table.key)
                               : "listed in " + table.file->name);
    }
    if (by_names_.contains(part)) sources.emplace_back("classes from the file names");
    if (!by_table && !by_names_.contains(part) && has_labels(members)) {
      sources.emplace_back("classes from the folders");
    }
    return sources.empty() ? account : account + "; " + list_some(sources, 3, "; ");
  }

  void add_part(std::optional<Part> part, Members& members) {
    PartSource& source = manifest_.parts[part];
    source.name = part ? fmt::format("{} ({})", place_, to_string(*part)) : place_;
    source.account = account_of(part, members);
    source.why_unlabelled = "its pictures are not in folders by class, and no table labels them";
    for (const DataFile& file : found_.files) {
      const bool table = file.hints.role == Role::labels || extension_of(file.name) == "csv";
      if ((!table && file.kind != DataFile::foreign) ||
          (file.hints.part && file.hints.part != part)) {
        continue;
      }
      source.why_unlabelled +=
          "; " + (file.fault.empty() ? file.name + " lacks a column of their names or of labels"
                                     : file.fault);
      break;
    }
    const bool labelled = has_labels(members);

    std::set<std::int32_t> present;
    for (const Index at : members) present.insert(pictures_[at].label);
    Labels& labels = source.pictures.labels;
    for (const std::int32_t label : labelled ? present : std::set<std::int32_t>()) {
      labels.names.push_back(classes_.names()[label]);
    }
    sort_naturally(labels.names);
    std::vector<std::int32_t> rank(classes_.names().size());
    for (std::int32_t at = 0; at < std::ssize(labels.names); ++at) {
      rank[classes_.index_of(labels.names[at])] = at;
    }

    std::vector<std::tuple<std::string, std::int32_t, std::string_view, Index>> order;
    order.reserve(members.size());
    for (const Index at : std::exchange(members, {})) {
      const Picture& picture = pictures_[at];
      order.emplace_back(natural_key(picture.file.file_name()), labelled ? rank[picture.label] : 0,
                         picture.file.path, at);
    }
    std::ranges::sort(order);
    source.pictures.files.reserve(order.size());
    for (const auto& [key, label, path, at] : order) {
      if (labelled) labels.indices.push_back(label);
      source.pictures.files.push_back(std::move(pictures_[at].file));
      if (!groups_.empty()) source.pictures.groups.push_back(std::move(groups_[at]));
    }
    if (!groups_.empty() && std::ranges::all_of(source.pictures.groups, &std::string::empty)) {
      source.pictures.groups.clear();
      source.pictures.why_ungrouped = why_ungrouped();
    }
  }

  Survey& found_;
  const Choices& choices_;
  std::string place_;
  FolderReading reading_;
  std::vector<Picture> pictures_;
  std::vector<PictureTable> tables_;
  LabelNames classes_;
  /// One for each picture, if groups are asked for.
  std::vector<std::string> groups_;
  /// The pictures that a table has put in a part.
  std::unordered_set<Index> placed_;
  /// The parts whose folders are no classes after all, and those labelled by their file names.
  std::set<std::optional<Part>> overruled_;
  std::set<std::optional<Part>> by_names_;
  bool by_folders_ = false;
  std::map<std::optional<Part>, Members> parts_;
  Manifest manifest_;
};

}  // namespace

Manifest plan_pictures(Survey& found, const Choices& choices, const std::filesystem::path& path) {
  return PicturePlanner(found, choices, path).plan();
}

}  // namespace convnet
