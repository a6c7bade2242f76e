#include "io/image.h"

#include <cstdio>
#include <map>
#include <numeric>

#include <gmock/gmock.h>
#include <jpeglib.h>
#include <zlib.h>

// A decoder that shares no code with libpng or zlib.
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#include <stb_image.h>

#include "io/file.h"
#include "support/data_files.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet::testing {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string png_chunk(const std::string& kind, const std::string& data) {
  const std::string body = kind + data;
  return big_endian(data.size()) + body +
         big_endian(crc32(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

/// `rows` has a filter byte before each row.
std::string png_file(int height, int width, char bits, char colour, const std::string& rows,
                     const std::string& chunks = "", char interlace = 0) {
  std::string packed(100 + rows.size(), 0);
  uLongf size = packed.size();
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(rows.data()), rows.size());
  return "\x89PNG\r\n\x1a\n" +
         png_chunk("IHDR", big_endian(width) + big_endian(height) +
                               std::string{bits, colour, 0, 0, interlace}) +
         chunks + png_chunk("IDAT", packed.substr(0, size)) + png_chunk("IEND", "");
}

std::string tiff_orientation(char orientation) {
  return "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + orientation + std::string(6, 0);
}

/// 16 rows of 32, white in the top left corner.
std::string jpeg_file(char orientation) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&jpeg, &bytes, &size);
  jpeg.image_height = 16;
  jpeg.image_width = 32;
  jpeg.input_components = 1;
  jpeg.in_color_space = JCS_GRAYSCALE;
  jpeg_set_defaults(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  const std::string exif = "Exif\0\0"s + tiff_orientation(orientation);
  jpeg_write_marker(&jpeg, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()),
                    exif.size());
  for (int row = 0; row < 16; ++row) {
    std::vector<JSAMPLE> samples(32);
    std::fill_n(samples.begin(), row < 8 ? 8 : 0, 255);
    JSAMPROW line = samples.data();
    jpeg_write_scanlines(&jpeg, &line, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  std::string file(bytes, bytes + size);
  std::free(bytes);
  return file;
}

Image decode_independently(const std::string& bytes) {
  Shape shape;
  stbi_us* samples =
      stbi_load_16_from_memory(reinterpret_cast<const stbi_uc*>(bytes.data()), bytes.size(),
                               &shape.width, &shape.height, &shape.channels, 4);
  Image rgba{{4, shape.height, shape.width}};
  for (Index at = 0; at < rgba.shape.size(); ++at) rgba.pixels.push_back((samples[at] + 128) / 257);
  stbi_image_free(samples);
  return rgba;
}

Image as_rgba(const Image& picture) {
  const int channels = picture.shape.channels;
  Image rgba{{4, picture.shape.height, picture.shape.width}};
  for (Index at = 0; at < picture.shape.size(); at += channels) {
    for (const int channel : {0, 1, 2})
      rgba.pixels.push_back(picture.pixels[at + (channels > 2 ? channel : 0)]);
    rgba.pixels.push_back(picture.has_alpha() ? picture.pixels[at + channels - 1] : 255);
  }
  return rgba;
}

TEST(Png, ReadsDeepPalettedTransparentAndInterlacedFiles) {
  const auto pixels = [](const std::string& file) { return decode_image(file, "f").pixels; };
  EXPECT_THAT(pixels(png_file(1, 2, 16, 0, "\0\xff\xff\x64\x64"s)), ElementsAre(255, 100));
  EXPECT_THAT(pixels(png_file(1, 2, 1, 3, "\0\x40"s,
                              png_chunk("PLTE", "\1\2\3\4\5\6") + png_chunk("tRNS", "\7"))),
              ElementsAre(1, 2, 3, 7, 4, 5, 6, 255));
  EXPECT_THAT(pixels(png_file(2, 2, 8, 0, "\0\1\0\2\0\3\4"s, "", 1)), ElementsAre(1, 2, 3, 4));
}

TEST(Png, WhatIsWrittenIsReadBackByAnotherDecoder) {
  for (int channels = 1; channels <= 4; ++channels) {
    Image picture{{channels, 19, 23}};
    for (Index at = 0; at < picture.shape.size(); ++at) picture.pixels.push_back(at * at % 251);
    EXPECT_EQ(decode_independently(encode_png(picture.shape, picture.pixels)), as_rgba(picture));
    const std::string signed_file = encode_png(picture.shape, picture.pixels, "maker");
    EXPECT_EQ(signed_file.find(png_chunk("tEXt", "Software\0maker"s)), 33);
    EXPECT_EQ(decode_image(signed_file, "f"), picture);
  }
}

TEST(Png, PngSuiteDecodesAsAnotherDecoderHasIt) {
  const auto suite = optional_data("pngsuite");
  if (!suite) GTEST_SKIP() << "needs PngSuite in $CONVNET_DATA/pngsuite";
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*suite)) {
    if (entry.path().extension() != ".png") continue;
    EXPECT_TRUE(as_rgba(read_image(entry.path())) == decode_independently(contents_of(entry)))
        << entry;
    ++count;
  }
  EXPECT_EQ(count, 161);
}

TEST(Picture, IsTurnedAsItsExifDataAsks) {
  // What Pillow's ImageOps.exif_transpose makes of the rows "abc" and "def".
  const std::vector<std::string> upright{"abcdef", "cbafed", "fedcba", "defabc",
                                         "adbecf", "daebfc", "fcebda", "cfbead"};
  for (char turn = 1; turn <= 8; ++turn) {
    const Image picture = decode_image(
        png_file(2, 3, 8, 0, "\0abc\0def"s, png_chunk("eXIf", tiff_orientation(turn))), "f");
    EXPECT_EQ(bytes_of(picture.pixels), upright[turn - 1]);
    EXPECT_EQ(picture.shape.height, turn < 5 ? 2 : 3);
  }
  const Image photo = decode_image(jpeg_file(6), "named.png");
  ASSERT_EQ(photo.shape, (Shape{1, 32, 16}));
  EXPECT_LT(photo.pixels[0], 5);
  EXPECT_GT(photo.pixels[15], 250);
}

TEST(Picture, DamageAndAbsurdSizesAreRefused) {
  const auto fault = [](const std::string& file) {
    return refusal([&] { decode_image(file, "f"); });
  };
  const std::string jpeg = jpeg_file(1);
  EXPECT_THAT(fault(jpeg.substr(0, jpeg.size() - 8)), HasSubstr("damaged JPEG"));
  EXPECT_THAT(fault(png_file(1, 2, 8, 0, "\0ab"s).substr(0, 45)), HasSubstr("cut off"));
  EXPECT_THAT(fault(png_file(10000, 10000, 8, 6, "")), HasSubstr("cut off"));
  EXPECT_THAT(fault(png_file(100000, 100000, 8, 0, "")), HasSubstr("the limit is"));
  EXPECT_THAT(fault("GIF89a"), HasSubstr("damaged GIF"));
  EXPECT_THAT(fault("%PDF-1.7"), HasSubstr("a PDF document"));
}

/// The files that pictures/make.py wrote, other than the references.
std::vector<std::filesystem::path> peer_pictures() {
  std::vector<std::filesystem::path> files;
  for (const auto& entry :
       std::filesystem::directory_iterator(source_folder() / "tests/io/pictures")) {
    if (entry.path().stem().string().contains('-')) files.push_back(entry);
  }
  return files;
}

/// One uncompressed strip, little-endian. `tags` holds numbers and single values.
std::string tiff_file(int height, int width, const std::string& strip, std::map<int, int> tags) {
  const auto little = [](std::uint32_t value, int size) {
    const std::string big = big_endian(value);
    return std::string(big.rbegin(), big.rbegin() + size);
  };
  tags.insert({{256, width}, {257, height}, {258, 8}, {262, 1}, {273, 8}, {279, strip.size()}});
  std::string file = "II*\0"s + little(8 + strip.size(), 4) + strip + little(tags.size(), 2);
  for (const auto& [tag, value] : tags)
    file += little(tag, 2) + little(4, 2) + little(1, 4) + little(value, 4);
  return file + little(0, 4);
}

TEST(Picture, EveryFormatDecodesAsPillowHasIt) {
  const auto files = peer_pictures();
  ASSERT_GT(files.size(), 35);
  for (const std::filesystem::path& file : files) {
    SCOPED_TRACE(file);
    const std::string bytes = contents_of(file);
    EXPECT_TRUE(is_picture(bytes.substr(0, 512)));
    const RawImage raw = decode_raw_image(bytes, "f");
    const std::string name = file.stem();
    if (name.starts_with("deep")) {
      std::vector<float> values(9 * 19);
      std::iota(values.begin(), values.end(), 260);
      EXPECT_EQ(raw.image.shape, (Shape{1, 9, 19}));
      EXPECT_EQ(raw.deep, values);
    } else {
      const auto reference = file.parent_path() / (name.substr(0, name.find('-')) + ".png");
      EXPECT_EQ(as_rgba(raw.image), decode_independently(contents_of(reference)));
      EXPECT_TRUE(raw.deep.empty());
    }
  }
}

TEST(Picture, AFileThatIsCutOffIsNeverFilledIn) {
  for (const std::filesystem::path& file : peer_pictures()) {
    const std::string bytes = contents_of(file);
    const Image whole = decode_image(bytes, "f");
    for (std::size_t size = 0; size < bytes.size(); size += 1 + size / 8) {
      refusal([&] { EXPECT_EQ(decode_image(bytes.substr(0, size), "f"), whole) << file << size; });
    }
  }
}

TEST(Picture, DeepValuesComeWithoutAlphaAndBesideBytesAtFullScale) {
  const RawImage png =
      decode_raw_image(png_file(1, 2, 16, 4, "\0\0\x78\xff\xff\x64\x64\1\1"s), "f");
  EXPECT_THAT(png.deep, ElementsAre(120, 25700));
  EXPECT_THAT(png.image.pixels, ElementsAre(0, 255, 100, 1));
  const RawImage ten_bits = decode_raw_image("P5 2 1 1023 \3\xff\1\0"s, "f");
  EXPECT_THAT(ten_bits.deep, ElementsAre(1023, 256));
  EXPECT_THAT(ten_bits.image.pixels, ElementsAre(255, 64));
  const RawImage twelve_bits = decode_raw_image(tiff_file(1, 2, "\xff\xf1\x23", {{258, 12}}), "f");
  EXPECT_THAT(twelve_bits.deep, ElementsAre(4095, 0x123));
  EXPECT_THAT(twelve_bits.image.pixels, ElementsAre(255, 18));
}

TEST(Pnm, PlainFormsAreReadAndOtherTextIsNotTakenForThem) {
  const auto pixels = [](const std::string& file) { return decode_image(file, "f").pixels; };
  EXPECT_THAT(pixels("P1\n# made by hand\n3 1\n10 1"), ElementsAre(0, 255, 0));
  EXPECT_THAT(pixels("P2\r\n2 1\r\n15\r\n5 15\r\n"), ElementsAre(85, 255));
  EXPECT_THAT(pixels("P3 1 1 255 1 2 3"), ElementsAre(1, 2, 3));
  EXPECT_THAT(pixels("P5\n2 1\n255\n\n#"), ElementsAre('\n', '#'));
  EXPECT_THAT(refusal([&] { pixels("P2 1 1 15 16"); }), HasSubstr("above its largest value"));
  EXPECT_THAT(refusal([&] { pixels("P5 9000 9000 255 abc"); }), HasSubstr("cut off"));
  for (const char* text :
       {"P1,P2,label\n", "P1 P2 P3\n", "P1\nP2\n", "BMI,age,weight,height,label\n"}) {
    EXPECT_FALSE(is_picture(text)) << text;
  }
}

TEST(Tiff, NoBandOrPageIsLostInSilence) {
  const auto fault = [](const std::string& file) {
    return refusal([&] { decode_image(file, "f"); });
  };
  EXPECT_THAT(fault(tiff_file(1, 1, "abcde", {{277, 5}})), HasSubstr("5 bands"));
  EXPECT_THAT(fault(tiff_file(1, 2, "rgbiRGBI", {{262, 2}, {277, 4}, {338, 0}})),
              HasSubstr("4 bands"));
  EXPECT_THAT(
      decode_image(tiff_file(1, 1, "\1\2\3\0"s, {{262, 2}, {277, 4}, {338, 0}}), "f").pixels,
      ElementsAre(1, 2, 3, 255));
  // Alpha that has been multiplied in is taken out again.
  EXPECT_THAT(decode_image(tiff_file(1, 1, "\x11\x33", {{277, 2}, {338, 1}}), "f").pixels,
              ElementsAre(85, 51));
  std::string stack = tiff_file(1, 2, "ab", {});
  stack += stack.substr(10);
  stack[tiff_file(1, 2, "ab", {}).size() - 4] = tiff_file(1, 2, "ab", {}).size();
  EXPECT_THAT(fault(stack), HasSubstr("several pages"));
  EXPECT_THAT(fault(tiff_file(100000, 100000, "ab", {})), HasSubstr("the limit is"));
  EXPECT_THAT(fault(tiff_file(10000, 10000, "ab", {})), HasSubstr("TIFF that cannot be read"));
  EXPECT_THAT(fault(tiff_file(900, 16, std::string(256, 'a'), {{322, 16}, {323, 16}})),
              HasSubstr("cut off"));
}

TEST(Bmp, AShortPaletteAndAnOldHeaderAreRead) {
  // OS/2's header of 12 bytes, two colours stored blue first, and one row of two pixels.
  const std::string file =
      "BM\0\0\0\0\0\0\0\0\x20\0\0\0\x0c\0\0\0\2\0\1\0\1\0\x08\0\3\2\1\6\5\4\1\7\0\0"s;
  EXPECT_THAT(decode_image(file, "f").pixels, ElementsAre(4, 5, 6, 0, 0, 0));
}

}  // namespace
}  // namespace convnet::testing
