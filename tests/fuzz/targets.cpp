#include "fuzz/targets.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include "convnet/data/load.h"
#include "convnet/model/build.h"
#include "convnet/model/model_file.h"
#include "data/conform.h"
#include "io/gzip.h"
#include "support/data_files.h"
#include "support/paths.h"
#include "support/tar_file.h"

namespace convnet::testing {

namespace {

using namespace std::string_literals;

void read_picture(std::string_view bytes) {
  RawImage raw = decode_raw_image(bytes, "fuzz");
  // Huge pictures take no other path, only longer.
  if (raw.image.shape.area() > 1 << 16) return;
  prepare(std::move(raw), {1, 5, 7}, {PixelRange{10, 1000}, static_cast<Fit>(bytes.size() % 3)});
}

std::vector<std::string> picture_seeds() {
  std::vector<std::string> seeds{"P1 # bits\n3 1 101", "P3 1 1 1023 1 20 300"};
  for (const auto& entry :
       std::filesystem::directory_iterator(source_folder() / "tests/io/pictures")) {
    if (std::string bytes = contents_of(entry); is_picture(bytes))
      seeds.push_back(std::move(bytes));
  }
  std::ranges::sort(seeds);
  return seeds;
}

/// A data set's folder, in which one file is the fuzzer's and the others are sound.
class FuzzedFolder {
 public:
  explicit FuzzedFolder(const std::string& fuzzed,
                        const std::map<std::string, std::string>& sound = {})
      : file_(folder_.write(fuzzed, "")), source_(sound.empty() ? file_ : folder_.path()) {
    for (const auto& [name, bytes] : sound) folder_.write(name, bytes);
  }

  void load(std::string_view bytes) const {
    static Team team(1);
    // Some file systems go to the disk for a file that is cut short and written again.
    remove(file_);
    std::ofstream(file_, std::ios::binary) << bytes;
    load_data({.source = source_}, team);
  }

 private:
  TempFolder folder_;
  std::filesystem::path file_;
  std::filesystem::path source_;
};

/// The first byte chooses the folder, and the rest is the file.
void load_one_of(std::span<const FuzzedFolder> folders, std::string_view bytes) {
  if (bytes.empty()) return;
  folders[static_cast<std::uint8_t>(bytes[0] - '0') % folders.size()].load(bytes.substr(1));
}

constexpr const char* tiny_picture = "P5 2 2 255 abcd";

std::string two_idx_pictures() { return idx_file(8, {2, 2, 2}, "abcdefgh"); }

void read_table(std::string_view bytes) {
  static const std::array folders{
      FuzzedFolder("train.csv"),
      FuzzedFolder("train-labels.csv", {{"train-images.idx", two_idx_pictures()}}),
      FuzzedFolder("labels.csv", {{"train/0.pgm", tiny_picture}, {"train/1.pgm", tiny_picture}}),
      FuzzedFolder("mapping.txt", {{"train-images.idx", two_idx_pictures()},
                                   {"train-labels.idx", idx_file(8, {2}, "\1\2")}}),
  };
  load_one_of(folders, bytes);
}

std::vector<std::string> table_seeds() {
  return {"0label,p0,p1,p2,p3\n1,0,20,255,0\n2,0,0,7,0\n",
          "00,0,9,0,3\r\n0,0,80,0,7\r\n",
          "0Title\n\n;1x1;1x2;2x1;2x2;Class\n0;0,5;1;0;0;\"a;b\"\n1;0;0,25;0;1;c\n",
          "0" + gzip("# note\n1 0 0 0 0 0 0 0 0 0 0 0 0\n2 0 5 0 0 0 9 0 0 0 0 0 0"),
          "1id,label\n0,cat\n1,dog\n",
          "10 1 0\n0 0 1\n",
          "2id,label\n0,a\n1,\"b\nc\"\n",
          "2filename, a, b\n0.pgm, 1, 0\n1.pgm, 0, 1\n",
          "20.pgm\tn1\t0\t3\n1.pgm\tn2\t4\t5\n",
          "2file;label;split\ntrain/0.pgm;a;train\ntrain/1.pgm;b;train\n",
          "31 65\n2 \"b c\"\n"};
}

void read_data_file(std::string_view bytes) {
  static const std::array folders{
      FuzzedFolder("train-images", {{"train-labels.idx", idx_file(8, {2}, "\1\2")}}),
      FuzzedFolder("train-labels", {{"train-images.idx", two_idx_pictures()}}),
      FuzzedFolder("archive"),
      FuzzedFolder("data_batch_1.bin", {{"batches.meta.txt", "plane\ncar\n"}}),
  };
  load_one_of(folders, bytes);
}

std::vector<std::string> data_file_seeds() {
  const auto archive = [](const char* name) {
    return contents_of(source_folder() / "tests/fuzz/seeds" / name);
  };
  const std::string tar =
      tar_file({{"set/cat/1.pgm", tiny_picture}, {"set/dog/2.pgm", tiny_picture}});
  return {"0" + two_idx_pictures(),
          "0" + idx_file(13, {2, 4}, std::string(32, 0)),
          "0" + npy_file("|u1", "2, 3, 1, 5", std::string(30, 'x'), true),
          "0" + npy_file("<f2", "2, 12", std::string(48, '1')),
          "1" + gzip(idx_file(8, {2}, "\1\2")),
          "1" + idx_file(12, {2, 8}, std::string(64, 0)),
          "1" + npy_file("|S2", "2,", "abcd"),
          "1" + npy_file("<U1", "2,", "a\0\0\0b\0\0\0"s),
          "1" + npy_file("|b1", "2, 2", "\0\1\1\0"s),
          "2" + archive("arrays.npz"),
          "2" + archive("pictures.zip"),
          "2" + tar,
          "2" + gzip(tar),
          "2" + tar_entry("set/dog/3.pgm", "", '2', "../cat/1.pgm") + tar,
          "2" + tar_entry("pax", "22 path=set/dog/4.pgm\n", 'x') +
              tar_entry("4.pgm", tiny_picture) + tar,
          "2" + tar_file({{"train.zip", archive("pictures.zip")}}),
          "3\0"s + std::string(3072, '\x90') + '\1' + std::string(3072, 'x')};
}

constexpr std::string_view chain_config = R"([data]
size = 28x28
range = 0,4095
fit = pad
[net]
activation = tanh  # a comment
[conv]
filters = 2
size = 3x3
stride = 9
padding = same
batch_norm = true
[conv]
filters = classes
size = full
[train]
learning_rate = 0.1
[augment]
rotate = 10
)";

constexpr std::string_view graph_config = R"([net]
width = 0.5
[conv]
name = stem
filters = 4
size = 1
[conv]
filters = 4
size = 1
groups = depthwise
repeat = 2
add = stem
[pool]
type = max
size = 3x2
padding = 1
[residual]
filters = 2
stride = 2
[conv]
from = residual1
filters = classes
size = 1
[pool]
type = average
size = full
)";

Architecture architecture_of(std::string_view text) {
  return build_architecture(ConfigText::parse(text).resolve(), {1, 28, 28}, 2);
}

/// A config, or a model file: that starts with its header's length, which has zeros.
void read_network(std::string_view bytes) {
  const Architecture architecture =
      !bytes.substr(0, 8).contains('\0')
          ? architecture_of(bytes)
          : model_from_tensors(decode_safetensors(std::string(bytes), "fuzz"), "fuzz").architecture;
  layer_table(architecture);
  sliding_stride(architecture);
}

std::string model_file_of(std::string_view config) {
  const Architecture architecture = architecture_of(config);
  Model model{architecture, Parameters(architecture), {{0}, {1}}, {"a", "b"}};
  model.preparation = {PixelRange{0, 4095}, Fit::crop};
  return encode_safetensors(to_tensors(model));
}

}  // namespace

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> targets{
      {"pictures", read_picture, picture_seeds()},
      {"tables", read_table, table_seeds()},
      {"files", read_data_file, data_file_seeds()},
      {"networks",
       read_network,
       {std::string(chain_config), std::string(graph_config), model_file_of(chain_config),
        model_file_of(graph_config),
        contents_of(source_folder() / "tests/model/version1.safetensors")}},
  };
  return targets;
}

}  // namespace convnet::testing
