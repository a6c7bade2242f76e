#include "data/groups.h"

#include <algorithm>
#include <set>

#include "convnet/config/sections.h"
#include "data/statistics.h"
#include "data/trees.h"

namespace convnet::testing {
namespace {

using ::testing::IsEmpty;

/// Labels and groups without pictures.
struct Grouped {
  Dataset data;
  std::vector<SampleId> samples;

  void add(int label, Index count, const std::string& group = "") {
    for (; count > 0; --count) {
      samples.push_back(samples.size());
      data.labels.push_back(label);
      data.groups.push_back(group);
    }
  }
  std::vector<SampleId> leaders() const { return join_groups(data, samples, samples); }
};

TEST(Folds, AreThoseOfScikitLearnsStratifiedGroupKFold) {
  const auto cases = read_sections(source_folder() / "tests/data/sklearn_folds.txt");
  ASSERT_EQ(cases.size(), 3);
  for (const Section& recorded : cases) {
    Grouped set;
    std::vector<int> theirs;
    const std::vector<std::string> fold_of_group = recorded.find("fold_of_group")->items();
    for (int cell = 0; const std::string& count : recorded.find("counts")->items()) {
      set.add(cell % 3, std::stoi(count), std::to_string(cell / 3));
      theirs.resize(set.samples.size(), std::stoi(fold_of_group.at(cell / 3)));
      ++cell;
    }
    EXPECT_EQ(assign_folds(set.data, set.samples, set.leaders(),
                           std::stoi(recorded.find("folds")->value), 3),
              theirs)
        << recorded.name;
  }
}

TEST(Folds, WithoutGroupsDifferByAtMostOneInSizeAndInEachClass) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed, Purpose::synthetic);
    const int folds = 2 + static_cast<int>(random.below(6));
    Grouped set;
    for (int label = 0; label < 5; ++label) set.add(label, folds + random.below(30));
    const std::vector<int> fold_of =
        assign_folds(set.data, set.samples, set.leaders(), folds, seed);
    std::vector counts(6, std::vector<int>(folds));
    for (const SampleId sample : set.samples) {
      ++counts[set.data.labels[sample]][fold_of[sample]];
      ++counts.back()[fold_of[sample]];
    }
    for (const std::vector<int>& row : counts) {
      EXPECT_LE(std::ranges::max(row) - std::ranges::min(row), 1) << seed;
    }
    EXPECT_NE(assign_folds(set.data, set.samples, set.leaders(), folds, seed + 1), fold_of);
  }
}

TEST(Groups, ThatShareAPictureBecomeOne) {
  Grouped set;
  for (const char* name : {"a", "b", "c", "c", "", "", "b", "a"}) set.add(0, 1, name);
  // Sample 6 is a copy of 3, and 5 of 0.
  EXPECT_THAT(join_groups(set.data, set.samples, {0, 1, 2, 3, 4, 0, 3, 7}),
              ElementsAre(0, 1, 1, 1, 4, 0, 1, 0));
}

TEST(Groups, OfAnySizeAreHeldOutWholeAndNearTheShare) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed, Purpose::synthetic);
    Grouped set;
    for (int group = 0; group < 60; ++group) {
      set.add(0, 1 + random.below(12), std::to_string(group));
      if (group % 3 == 0) set.add(1, 1 + random.below(3), std::to_string(group));
    }
    for (const char* large : {"x", "y"}) set.add(2, 20, large);
    const auto [kept, held_out] =
        hold_out_groups(set.data, set.samples, set.leaders(), std::ssize(set.samples) / 5, seed);
    std::set<std::string> held;
    for (const SampleId sample : held_out) held.insert(set.data.groups[sample]);
    for (const SampleId sample : kept) ASSERT_FALSE(held.contains(set.data.groups[sample]));
    const std::vector<Index> counts = class_counts(set.data, held_out, 3);
    const std::vector<Index> all = class_counts(set.data, set.samples);
    for (const int label : {0, 1}) EXPECT_NEAR(1.0 * counts[label] / all[label], 0.2, 0.07) << seed;
    EXPECT_EQ(counts[2], 20);
  }
}

/// Sample i is of the group "p0" or "p1", by its parity.
class GroupedFiles : public SavedPictures {
 protected:
  void write_by_parity(std::string_view path) const {
    for (int at = 0; at < count; ++at) {
      folder.write(fmt::format(fmt::runtime(path), +labels[at], at, at % 2), png(at));
    }
  }
  void expect_groups(const std::string& name, const DataRequest& request) {
    SCOPED_TRACE(name);
    const Data data = load(name, request);
    expect_samples(data.train);
    ASSERT_EQ(data.train.groups.size(), count) << data.why_ungrouped;
    for (int at = 0; at < count; ++at) EXPECT_EQ(data.train.groups[at], at % 2 == 0 ? "p0" : "p1");
  }
};

TEST_F(GroupedFiles, TakeTheOutermostFolderThatIsNoClassPartOrWrapper) {
  write_by_parity("a/{0}/p{2}/{1}.png");
  expect_groups("a", {.group = "folder"});
  for (int label = 0; label < 3; ++label)
    write_tree(fmt::format("shared/{}/p{{1}}/{{1}}.png", label));
  EXPECT_THAT(load("shared", {.group = "folder"}).classes, ElementsAre("0", "1", "2"));
  write_by_parity("b/set/train/{0}/scans/p{2}/visit {1}/{1}.png");
  expect_groups("b", {.label_column = "first", .group = "folder"});
  write_by_parity("c/p{2}/{0}/{1}.png");
  expect_groups("c", {.label_column = "last", .group = "folder"});
  write_by_parity("d/p{2}/{1}.png");
  folder.write("d/labels.csv", "file,label\n" + listing("p{2}/{1}.png,{0}\n"));
  expect_groups("d", {.label_column = "label", .group = "folder"});

  EXPECT_THAT(load("a").train.groups, IsEmpty());
  EXPECT_NE(load("a").checksum, load("a", {.group = "folder"}).checksum);
  write_tree("flat/{0}/{1}.png");
  EXPECT_THAT(load("flat", {.group = "folder"}).why_ungrouped, HasSubstr("CLASS/GROUP/FILE"));
}

TEST_F(GroupedFiles, TakeAColumnOfAnyTable) {
  write_tree("listed/images/{1}.png");
  folder.write("listed/labels.csv", "file;Patient;finding\n" + listing("{1}.png; p{2} ;{0}\r\n"));
  write_tree("classes/{0}/{1}.png");
  folder.write("classes/patients.csv", "file,patient\n" + listing("{1}.png,p{2}\n"));
  folder.write("array/train_images.npy", npy_images());
  folder.write("array/train_labels.csv", "id,patient,finding\n" + listing("{1},p{2},{0}\n"));
  std::string rows = "label,patient";
  for (int at = 0; at < 16; ++at) rows += fmt::format(",pixel{}", at);
  for (int at = 0; at < count; ++at) {
    rows += fmt::format("\n{},\"p{}\"", +labels[at], at % 2);
    for (int place = 0; place < 16; ++place) rows += fmt::format(",{}", pixel(at, place));
  }
  folder.write("pixels/train.csv", rows);
  for (const char* name : {"listed", "classes", "array", "pixels"})
    expect_groups(name, {.group = "patient"});
  expect_groups("classes", {.label_column = "none", .group = "patient"});
  EXPECT_THAT(load("pixels", {.group = "camera"}).why_ungrouped,
              HasSubstr("no column 'camera'; it has 'patient'"));

  folder.write("classes/more.csv", "file,patient\n3.png,p7\n4.png,p0\n");
  EXPECT_THAT(fault("classes", {.group = "patient"}), HasSubstr("already in the group"));
}

TEST_F(GroupedFiles, AreNamedFromTheFolderOrArchiveThatWasGiven) {
  write_tree("set/{0}/{1}.png");
  write_tree("elsewhere/{0}/other-{1}.png");
  const Data data = load("set/.", {.test = folder / "elsewhere/"});
  EXPECT_EQ(data.file_name(data.train, 1), "2/1.png");
  EXPECT_EQ(data.file_name(data.test, 1), "2/other-1.png");
  write_zip(folder / "set.zip", tree("{0}/{1}.png"));
  const Data packed = load("set.zip");
  EXPECT_EQ(packed.file_name(packed.train, 1), "2/1.png");
}

}  // namespace
}  // namespace convnet::testing
