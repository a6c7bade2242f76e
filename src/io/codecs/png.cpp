#include <csetjmp>
#include <stdexcept>

#include <png.h>

#include "convnet/core/error.h"
#include "io/codecs/codecs.h"
#include "io/source.h"

namespace convnet {

namespace {

// libpng reports errors by longjmp, so all that needs destroying lives in these classes, and the
// functions that call setjmp hold nothing of the kind.

[[noreturn]] void on_png_error(png_structp png, png_const_charp message) {
  *static_cast<std::string*>(png_get_error_ptr(png)) = message;
  png_longjmp(png, 1);
}

void on_png_warning(png_structp /*png*/, png_const_charp /*message*/) {}

class PngReader {
 public:
  explicit PngReader(std::string_view bytes) : rest_(bytes) {
    if (info_ == nullptr) throw std::bad_alloc();
  }
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;

  /// A 16-bit sample is left as two bytes, the high one first.
  void read(StoredPicture& picture, std::string_view name) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw InputError("{} is a damaged PNG: {}", name, error_);
    png_set_read_fn(png_, &rest_, supply);
    png_set_user_limits(png_, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    // Text and colour profiles do not change the samples, and may unpack to any size.
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
    png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_AS_DEFAULT,
                                reinterpret_cast<png_const_bytep>("eXIf"), 1);
    png_read_info(png_, info_);
    const int height = png_get_image_height(png_, info_);
    const int width = png_get_image_width(png_, info_);
    check_picture_size(height, width, name);
    if (height * png_get_rowbytes(png_, info_) > rest_.size() * max_deflate_ratio) {
      png_error(png_, "it is cut off");
    }
    png_set_expand(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);

    Image& image = picture.raw.image;
    image.shape = {png_get_channels(png_, info_), height, width};
    const Index row_bytes = png_get_rowbytes(png_, info_);
    image.pixels.resize(height * row_bytes);
    for (int pass = 0; pass < passes; ++pass) {
      for (Index row = 0; row < height; ++row) {
        png_read_row(png_, &image.pixels[row * row_bytes], nullptr);
      }
    }
    png_read_end(png_, info_);
    png_bytep exif = nullptr;
    png_uint_32 size = 0;
    if (png_get_eXIf_1(png_, info_, &size, &exif) != 0) {
      picture.orientation = exif_orientation({reinterpret_cast<const char*>(exif), size});
    }
  }

 private:
  static void supply(png_structp png, png_bytep target, std::size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > rest.size()) png_error(png, "it is cut off");
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(target), count));
  }

  std::string_view rest_;
  std::string error_;
  png_structp png_ =
      png_create_read_struct(PNG_LIBPNG_VER_STRING, &error_, on_png_error, on_png_warning);
  png_infop info_ = png_create_info_struct(png_);
};

class PngWriter {
 public:
  PngWriter() {
    if (info_ == nullptr) throw std::bad_alloc();
  }
  ~PngWriter() { png_destroy_write_struct(&png_, &info_); }
  PngWriter(const PngWriter&) = delete;
  PngWriter& operator=(const PngWriter&) = delete;

  void write(Shape shape, const std::uint8_t* pixels, const std::string& text, std::string& bytes) {
    static constexpr int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                    PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    if (setjmp(png_jmpbuf(png_)) != 0) throw std::runtime_error("cannot encode a PNG: " + error_);
    png_set_write_fn(png_, &bytes, collect, [](png_structp /*png*/) {});
    png_set_IHDR(png_, info_, shape.width, shape.height, 8, types[shape.channels - 1],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    // Packing costs more than all else together, and saves nothing within one block of a disk.
    const bool tiny = shape.size() <= 1024;
    png_set_compression_level(png_, tiny ? 0 : 3);
    png_set_compression_mem_level(png_, tiny ? 3 : 8);
    png_set_filter(png_, 0, tiny ? PNG_FILTER_NONE : PNG_FILTER_UP);
    png_write_info(png_, info_);
    if (!text.empty()) {
      png_write_chunk(png_, reinterpret_cast<png_const_bytep>("tEXt"),
                      reinterpret_cast<png_const_bytep>(text.data()), text.size());
    }
    for (Index row = 0; row < shape.height; ++row) {
      png_write_row(png_, pixels + row * shape.width * shape.channels);
    }
    png_write_end(png_, nullptr);
  }

 private:
  static void collect(png_structp png, png_bytep data, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(data), count);
  }

  std::string error_;
  png_structp png_ =
      png_create_write_struct(PNG_LIBPNG_VER_STRING, &error_, on_png_error, on_png_warning);
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

StoredPicture decode_png(std::string_view bytes, std::string_view name) {
  StoredPicture picture;
  PngReader(bytes).read(picture, name);
  if (const auto& [shape, stored] = picture.raw.image; std::ssize(stored) > shape.size()) {
    std::vector<float> values(shape.size());
    for (Index at = 0; at < shape.size(); ++at) {
      values[at] = 256 * stored[2 * at] + stored[2 * at + 1];
    }
    picture.raw = deep_image(shape, std::move(values), 65535);
  }
  return picture;
}

std::string encode_png(Shape shape, std::span<const std::uint8_t> pixels,
                       std::string_view software) {
  if (shape.channels < 1 || shape.channels > 4) {
    throw InputError("a PNG holds 1 to 4 channels, but these pictures have {}", shape.channels);
  }
  std::string bytes;
  PngWriter().write(shape, pixels.data(),
                    software.empty() ? "" : fmt::format("Software{}{}", '\0', software), bytes);
  return bytes;
}

}  // namespace convnet
