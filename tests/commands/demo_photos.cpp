#include "commands/demo_photos.h"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <vector>

#include <fmt/format.h>
#include <jpeglib.h>

#include "io/image.h"
#include "support/process.h"

namespace convnet::testing {
namespace {

/// Levels from 0 to 127.
std::vector<std::uint8_t> dark_noise(Index count, int seed) {
  std::mt19937 bits(seed);
  std::vector<std::uint8_t> levels(count);
  for (std::uint8_t& level : levels) level = bits() % 128;
  return levels;
}

}  // namespace

std::filesystem::path train_on_photos(const TempFolder& folder) {
  const std::array classes{lit_from_above, "Corn_(maize)___lit_from_below_in_the_open_field",
                           "Corn_(maize)___lit_from_the_left_in_the_open_field"};
  const Shape shape{3, 16, 16};
  for (int picture = 0; picture < 60; ++picture) {
    const int label = picture % 3;
    std::vector<std::uint8_t> pixels = dark_noise(shape.size(), picture);
    for (Index at = 0; at < shape.size(); ++at) {
      const Index row = at / 3 / shape.width;
      const Index column = at / 3 % shape.width;
      if (std::array{row < 8, row >= 8, column < 8}.at(label)) pixels[at] += 128;
    }
    folder.write(fmt::format("photos/{}/{}.png", classes.at(label), picture),
                 encode_png(shape, pixels));
  }
  const Outcome outcome =
      run({"convnet-train", "--arch", "starter", "--data", "photos", "--epochs", "10", "--set",
           "train.batch_size=16", "--set", "augment.test_translate=2", "--out", "sides"},
          folder.path());
  if (outcome.status != 0) throw std::runtime_error(outcome.err);
  return folder / "sides";
}

std::string sideways_photo(Extent stored) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct jpeg{.err = jpeg_std_error(&errors)};
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_height = stored.height;
  jpeg.image_width = stored.width;
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 95, TRUE);
  jpeg_start_compress(&jpeg, TRUE);
  // One TIFF entry: Orientation (0x112) is 6, a quarter turn clockwise.
  using namespace std::string_literals;
  const std::string exif =
      "Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0"s;
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                    exif.size());

  // A few rows of noise, over and over, pack as badly as a photograph does.
  std::array<std::vector<std::uint8_t>, 17> rows;
  for (int seed = 0; std::vector<std::uint8_t>& row : rows) {
    row = dark_noise(3 * stored.width, ++seed);
    for (std::size_t at = 0; at < row.size() / 2; ++at) row[at] += 128;
  }
  while (jpeg.next_scanline < jpeg.image_height) {
    JSAMPROW row = rows.at(jpeg.next_scanline % rows.size()).data();
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

}  // namespace convnet::testing
