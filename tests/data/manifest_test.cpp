#include <array>

#include "data/trees.h"
#include "data/write/save.h"
#include "support/tar_file.h"

namespace convnet::testing {
namespace {

class Manifests : public SavedPictures {
 protected:
  /// Samples `first` to `last` as two arrays; {} in `path` is "images" or "labels".
  void write_arrays(std::string_view path, int first, int last) const {
    const int rows = last - first;
    folder.write(
        fmt::format(fmt::runtime(path), "images"),
        npy_file("|u1", fmt::format("{}, 4, 4", rows), pixels.substr(first * 16, rows * 16)));
    folder.write(fmt::format(fmt::runtime(path), "labels"),
                 npy_file("|u1", fmt::format("{},", rows), labels.substr(first, rows)));
  }
};

TEST_F(Manifests, EveryFileIsUsedOrNamed) {
  write_tree("train/{0}/{1}.png");
  folder.write("train/preview.png", png(0));
  folder.write("README.md", "notes");
  folder.write("weights.h5", "\x89HDF");
  folder.write("train/0/script.py", "pass");
  const Data data = load();
  EXPECT_THAT(data.manifest, ElementsAre("train: 12 pictures in train/; classes from the folders",
                                         HasSubstr("train/preview.png"), HasSubstr("script.py"),
                                         HasSubstr("weights.h5"), HasSubstr("README.md")));
  EXPECT_THAT(describe(data, team), HasSubstr("\n  train: 12 pictures"));
  ASSERT_EQ(data.inputs.size(), 1);
  EXPECT_TRUE(equivalent(data.inputs.front(), folder.path()));
}

TEST_F(Manifests, APartMayLieInSeveralFilesOrArchives) {
  write_arrays("years/2023/{}.npy", 0, 6);
  write_arrays("years/2024/{}.npy", 6, 12);
  write_arrays("shards/train_{}_part9.npy", 0, 5);
  write_arrays("shards/train_{}_part10.npy", 5, 12);
  const std::string rows = table();
  const std::size_t cut = rows.find('\n', rows.size() / 2) + 1;
  folder.write("tables/train_a.csv", rows.substr(0, cut));
  folder.write("tables/train_b.csv", rows.substr(cut));
  write_tree("folders/2023/{0}/{1}.png", 0, 6);
  write_tree("folders/2024/{0}/{1}.png", 6);
  write_zip(folder / "zips/train-1.zip", tree("train/{0}/{1}.png", 0, 1));
  write_zip(folder / "zips/train-2.zip", tree("train/{0}/{1}.png", 1));
  write_zip(folder / "drive/photos-001.zip", tree("photos/{0}/{1}.png", 0, 7));
  folder.write("drive/photos-002.tar", tar_file(tree("photos/{0}/{1}.png", 7)));
  for (const char* name : {"years", "shards", "tables", "folders", "zips", "drive"}) {
    SCOPED_TRACE(name);
    expect_samples(load(name).train);
  }
  EXPECT_EQ(load("years", {.subset = "2024"}).train.size(), 6);
  folder.write("zips/train-3.zip", "PK\3\4");
  EXPECT_THAT(fault("zips"), HasSubstr("train-3.zip is a zip file that is cut off"));
  remove(folder / "shards/train_images_part10.npy");
  EXPECT_THAT(fault("shards"), HasSubstr("their pictures are missing"));
}

TEST_F(Manifests, LabelledDataIsNeverLeftOutUnasked) {
  write_arrays("gap/train_{}_1.npy", 0, 6);
  write_arrays("gap/train_{}_3.npy", 6, 12);
  EXPECT_THAT(fault("gap"), HasSubstr("not numbered in a row"));
  expect_samples(load("gap", {.subset = "1,3"}).train);

  write_arrays("two/train_{}.npy", 0, 12);
  write_arrays("two/extra_{}.npy", 0, 6);
  EXPECT_THAT(fault("two"), AllOf(HasSubstr("extra_images.npy"), HasSubstr("data.subset")));
  expect_samples(load("two", {.subset = "-extra"}).train);

  for (const char* part : {"train", "test", "extra"}) write_tree("parts/"s + part + "/{0}/{1}.png");
  EXPECT_THAT(fault("parts"), HasSubstr("data.subset = -extra"));

  write_tree("link/{0}/{1}.png");
  create_symlink(folder / "unmounted", folder / "link/c3");
  EXPECT_THAT(fault("link"), HasSubstr("c3 is a link to something that is missing"));
  expect_samples(load("link", {.subset = "-c3"}).train);
}

TEST_F(Manifests, AnArchiveBesideItsUnpackedContentsIsReadOnce) {
  write_zip(folder / "train.zip", tree("{0}/{1}.png"));
  write_zip(folder / "test.zip", tree("{0}/{1}.png"));
  write_tree("train/{0}/{1}.png");
  const Data data = load();
  expect_samples(data.train);
  expect_samples(data.test);
  EXPECT_THAT(data.manifest, Contains("left out copies: train.zip"));
  remove(folder / "train/0/0.png");
  EXPECT_THAT(fault(), HasSubstr("but not all"));
}

TEST_F(Manifests, AFileOfTheSameNameIsACopyOnlyIfItsContentIs) {
  const std::string rows = table();
  folder.write("tables/train.csv", rows);
  folder.write("tables/train.csv.gz", gzip(rows));
  EXPECT_THAT(load("tables").manifest, Contains("left out copies: train.csv.gz"));
  folder.write("tables/sample/train.csv", rows.substr(0, rows.find('\n', rows.size() / 2) + 1));
  write_arrays("arrays/train_{}.npy", 0, 12);
  write_arrays("arrays/sample/train_{}.npy", 0, 6);
  for (const char* name : {"tables", "arrays"}) {
    SCOPED_TRACE(name);
    EXPECT_THAT(fault(name), AllOf(HasSubstr("sample/train"), HasSubstr("data.subset")));
    expect_samples(load(name, {.subset = "-sample"}).train);
  }
}

TEST_F(Manifests, PicturesMayBeGzipped) {
  for (const auto& [name, bytes] : tree("train/{1}.png.gz")) folder.write(name, gzip(bytes));
  folder.write("train.csv", "id,label\n" + listing("{1},{0}\n"));
  expect_samples(load().train);
}

TEST_F(Manifests, GroupsThatLookTheSameAreOne) {
  // Composed, decomposed as macOS stores it, and with a spreadsheet's no-break space.
  const std::array<std::string, 3> spellings{"Zo\u00eb", "Zoe\u0308", "Zo\u00eb\u00a0"};
  std::string rows = "id,label,patient\n";
  for (int at = 0; at < count; ++at) {
    const std::string& patient = spellings[at % 3];
    folder.write(fmt::format("folders/{}/{}/{}.png", +labels[at], patient, at), png(at));
    folder.write(fmt::format("listed/{}.png", at), png(at));
    rows += fmt::format("{},{},{}\n", at, +labels[at], patient);
  }
  folder.write("listed/labels.csv", rows);
  folder.write("arrays/labels.csv", rows);
  folder.write("arrays/images.npy", npy_images());
  const std::vector<std::string> one_group(count, spellings[0]);
  EXPECT_EQ(load("folders", {.group = "folder"}).train.groups, one_group);
  EXPECT_EQ(load("listed", {.group = "patient"}).train.groups, one_group);
  EXPECT_EQ(load("arrays", {.group = "patient"}).train.groups, one_group);
}

TEST_F(Manifests, PartFoldersAreThoseWhoseSiblingsAreParts) {
  for (const char* name :
       {"bus/a.png", "car/a.png", "ship/a.png", "train/steam/a.png", "train/diesel/a.png"}) {
    folder.write("vehicles/"s + name, png(0));
  }
  const Data data = load("vehicles");
  EXPECT_THAT(data.classes, ElementsAre("bus", "car", "ship", "train"));
  EXPECT_THAT(data.notes, Contains(HasSubstr("merged into their class: train (diesel, steam)")));

  for (const char* name : {"bus", "train", "test tube"})
    folder.write("things/"s + name + "/a.png", png(0));
  EXPECT_EQ(load("things").classes.size(), 3);

  write_tree("inside/{0}/train/{1}.png");
  write_tree("inside/{0}/test/{1}.png");
  expect_samples(load("inside").train);
  expect_samples(load("inside").test);
}

TEST_F(Manifests, ClassesOneLevelDownAreAChoice) {
  write_tree("Dataset/{0}/{1}.png");
  write_tree("Examples/{1}.png", 0, 3);
  EXPECT_THAT(fault(), HasSubstr("data.subset = Dataset"));
  expect_samples(load("", {.subset = "Dataset"}).train);
  EXPECT_THAT(load("", {.label_column = "first"}).classes, ElementsAre("Dataset", "Examples"));

  write_tree("writers/ann/{1}/a.png");
  write_tree("writers/bob/{1}/a.png");
  EXPECT_THAT(fault("writers"), HasSubstr("data.label_column = first or last"));
  EXPECT_EQ(load("writers", {.label_column = "last"}).classes.size(), count);
}

TEST_F(Manifests, MasksAreNotTakenForPictures) {
  write_tree("a/{0}/images/{1}.png");
  write_tree("a/{0}/masks/{1}.png");
  EXPECT_THAT(fault("a"), HasSubstr("data.subset = -masks"));
  expect_samples(load("a", {.subset = "-masks"}).train);
  write_tree("b/{0}/scan ({1}).png");
  write_tree("b/{0}/scan ({1})_mask.png");
  EXPECT_THAT(fault("b"), HasSubstr("data.subset = -mask"));
  write_tree("faces/mask/{1}.png");
  write_tree("faces/no_mask/{1}.png");
  EXPECT_THAT(load("faces").classes, ElementsAre("mask", "no_mask"));
}

TEST_F(Manifests, NamesThatLookTheSameAreOneClass) {
  for (const char* name : {"train/caf\u00e9", "train/cat", "train/cat ", "train/Cat", "train/007",
                           "test/cafe\u0301", "test/7"}) {
    folder.write(name + "/a.png"s, png(0));
  }
  const Data data = load();
  EXPECT_THAT(data.classes, ElementsAre("007", "Cat", "caf\u00e9", "cat"));
  EXPECT_THAT(data.test.labels, ElementsAre(0, 2));
  EXPECT_THAT(data.notes, Contains(HasSubstr("stay apart: 'Cat' and 'cat'")));
  EXPECT_THAT(load("", {.classes = {"cafe\u0301", "7"}, .parts = {Part::test}}).test.labels,
              ElementsAre(1, 0));
}

TEST_F(Manifests, OddNamesSurviveConvertingAndStayText) {
  int round = 0;
  for (const auto& names : std::vector<std::vector<std::string>>{
           {"a%2Fb", "a/b", "two\nlines"},
           {"\x1b[31m", ".hidden", "Thumbs.db"},
           {std::string(300, 'a'), std::string(301, 'a'), "test"}}) {
    Data data = load(folder.write("a.csv", table()));
    data.classes = names;
    const std::string home = "not-utf8-\xe9" + std::to_string(++round);
    save_pictures(data, {folder / home / "png"}, team);
    save_idx(load(home + "/png"), folder / home / "idx");
    const Data back = load(home + "/idx");
    EXPECT_EQ(back.classes, names);
    expect_samples(back.train);
    EXPECT_THAT(describe(back, team), ::testing::Not(HasSubstr("\x1b")));
  }
  write_tree("latin/caf\xe9{0}/{1}.png");
  EXPECT_EQ(load("latin").classes.front(), "caf%E90");
}

TEST_F(Manifests, TarFilesAreReadPackedOrNotAndInsideOthers) {
  const std::string tar = tar_file(tree("./photos/{0}/{1}.png"));
  const std::string first = tar_file(tree("{0}/{1}.png", 0, 6));
  Files classes;
  for (int at = 0; at < count; ++at) {
    classes[fmt::format("n{}.tar", +labels[at])] += tar_entry(fmt::format("{}.png", at), png(at));
  }
  for (auto& [name, bytes] : classes) bytes.append(1024, 0);
  for (const std::string& bytes :
       {tar, gzip(tar), first + tar_file(tree("{0}/{1}.png", 6)), tar_file(classes)}) {
    expect_samples(load(folder.write("a.tar.gz", bytes)).train);
  }
  write_zip(folder / "outer.zip",
            {{"train.zip", contents_of(write_zip(folder / "inner.zip", tree("{0}/{1}.png")))}});
  expect_samples(load("outer.zip").train);

  const Data linked = load(folder.write(
      "a.tar", tar_entry("a/1.png", png(0)) + tar_entry("b/2.png", "", '1', "a/1.png") +
                   tar_entry("x", "20 path=caf\u00e9/3.png\n", 'x') +
                   tar_entry("c/3.png", "", '2', "../a/1.png") + tar_file({})));
  EXPECT_THAT(linked.classes, ElementsAre("a", "b", "caf\u00e9"));
  EXPECT_EQ(bytes_of(linked.train.image(2)), pixels.substr(0, 16));

  std::string flipped = gzip(tar);
  flipped[flipped.size() - 6] ^= 1;
  for (const std::string& bytes :
       {tar.substr(0, 4096), tar.substr(0, 4700), gzip(tar).substr(0, 400), flipped}) {
    EXPECT_THAT(fault(folder.write("a.tar", bytes)), HasSubstr("fetch it again"));
  }
}

TEST_F(Manifests, CifarsBinaryBatchesAreRead) {
  const auto record = [](const std::string& marks, char first) {
    return marks + first + std::string(1023, 'r') + std::string(1024, 'g') + std::string(1024, 'b');
  };
  folder.write("ten/cifar-10-binary.tar.gz",
               gzip(tar_file(
                   {{"cifar-10-batches-bin/data_batch_1.bin", record("\0"s, 8) + record("\1", 'B')},
                    {"cifar-10-batches-bin/data_batch_2.bin", record("\1", 'C')},
                    {"cifar-10-batches-bin/test_batch.bin", record("\0"s, 'D')},
                    {"cifar-10-batches-bin/batches.meta.txt", "airplane\nautomobile\n\n"},
                    {"cifar-10-batches-bin/readme.html", "<html>"}})));
  const Data ten = load("ten");
  EXPECT_EQ(ten.train.shape, (Shape{3, 32, 32}));
  EXPECT_THAT(ten.classes, ElementsAre("airplane", "automobile"));
  EXPECT_THAT(ten.train.labels, ElementsAre(0, 1, 1));
  EXPECT_EQ(bytes_of(ten.train.image(2).first(6)), "Cgbrgb");
  EXPECT_EQ(ten.test.image(0)[0], 'D');

  folder.write("hundred/train.bin", record("\1\143", 'A') + record("\0\2"s, 'B'));
  folder.write("hundred/coarse_label_names.txt", "fish\nflowers\n");
  EXPECT_THAT(load("hundred").classes, ElementsAre("2", "99"));
  EXPECT_THAT(load("hundred/train.bin", {.label_column = "coarse"}).classes,
              ElementsAre("fish", "flowers"));
  folder.write("hundred/test.bin", record("\0\2"s, 'B').substr(0, 3000));
  EXPECT_THAT(fault("hundred"), HasSubstr("cut off"));
}

TEST_F(Manifests, WhatIsNotReadIsNamedWithTheWayIn) {
  int home = 0;
  for (const auto& [name, bytes, format] : std::vector<std::array<std::string, 3>>{
           {"data_batch_1", "\x80\2}", "pickle"},
           {"train_32x32.mat", "MATLAB 5.0", "MATLAB"},
           {"usps.h5", "\x89HDF", "HDF5"},
           {"train-0.parquet", "PAR1", "Parquet"},
           {"training.pt", "PK\3\4", "PyTorch"},
           {"fer.csv", "emotion,pixels,Usage\n" + table("{0},{1},Training\n", " "), "'Usage'"}}) {
    const auto file = folder.write(std::to_string(++home) + '/' + name, bytes);
    EXPECT_THAT(fault(file.parent_path()), AllOf(HasSubstr(format), HasSubstr("numpy.savez")));
  }
  for (const char* name : {"draw/apple.npy", "draw/bee.npy"}) folder.write(name, npy_images());
  EXPECT_THAT(fault("draw"), HasSubstr("One array for each class"));
  write_zip(folder / "last.npz",
            {{"X.npy", npy_file("|u1", "4, 4, 12", pixels)}, {"y.npy", npy_labels()}});
  EXPECT_THAT(fault("last.npz"), HasSubstr("numpy.moveaxis"));
}

}  // namespace
}  // namespace convnet::testing
