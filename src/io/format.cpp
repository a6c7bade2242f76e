#include "io/format.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "io/image.h"

namespace convnet {

namespace {

using namespace std::string_view_literals;

struct Signature {
  std::size_t offset;
  std::string_view magic;
  Identity identity;
};

constexpr auto signatures = std::to_array<Signature>({
    {0, "\x93NUMPY", {Format::npy, "an npy array"}},
    {0, "PK\3\4", {Format::zip, "a zip archive"}},
    {0, "PK\5\6", {Format::zip, "an empty zip archive"}},
    {0, "\xff\xfe", {Format::text, "text"}},
    {0, "\xfe\xff", {Format::text, "text"}},
    {0,
     "version https://git-lfs",
     {Format::failed_download, "a Git LFS pointer, not the data itself; run `git lfs pull`"}},
    {0,
     "/annex/objects/",
     {Format::failed_download, "a git-annex pointer, not the data itself; run `git annex get`"}},
    {0, "BZh", {Format::packed, "packed with bzip2; unpack it first"}},
    {0, "\3757zXZ", {Format::packed, "packed with xz; unpack it first"}},
    {0, "\x28\xb5\x2f\xfd", {Format::packed, "packed with zstd; unpack it first"}},
    {0, "7z\xbc\xaf", {Format::foreign, "a 7z archive; unpack it first"}},
    {0, "Rar!", {Format::foreign, "a RAR archive; unpack it first"}},
    {0,
     "\x80",
     {Format::foreign, "a Python pickle, which can run code; save its arrays with numpy.savez"}},
    {0, "\x89HDF", {Format::foreign, "an HDF5 file; save its arrays with numpy.savez"}},
    {0, "MATLAB ", {Format::foreign, "a MATLAB file; save its arrays with numpy.savez"}},
    {0, "PAR1", {Format::foreign, "a Parquet file; save it as CSV or with numpy.savez"}},
    {0, "ARROW1", {Format::foreign, "an Arrow file; save it as CSV or with numpy.savez"}},
    {4, "ftyp", {Format::other, "a HEIC or AVIF picture, or a film; save it as PNG or JPEG"}},
    {0, "%PDF", {Format::other, "a PDF document; save it as PNG or JPEG"}},
});

bool starts_like_idx(std::string_view bytes) {
  return bytes.size() >= 4 && bytes.starts_with("\0\0"sv) && bytes[3] != 0 &&
         "\x08\x09\x0b\x0c\x0d\x0e"sv.contains(bytes[2]);
}

}  // namespace

Identity identify(std::string_view first_bytes) {
  const std::string_view bytes = first_bytes.substr(0, identifying_bytes);
  if (bytes.empty()) return {Format::failed_download, "empty"};
  // A tar file starts with a name, which may look like anything.
  if (bytes.size() > 262 && bytes.substr(257, 5) == "ustar" && bytes[262] <= ' ') {
    return {Format::tar, "a tar archive"};
  }
  if (starts_like_idx(bytes)) return {Format::idx, "an IDX array"};
  if (is_picture(bytes)) return {Format::picture, "a picture"};
  for (const auto& [offset, magic, identity] : signatures) {
    if (bytes.substr(std::min(offset, bytes.size())).starts_with(magic)) return identity;
  }
  if (bytes.contains('\0')) return {Format::other, "in no format that is known here"};
  const std::string text = lower_case(bytes);
  for (const char* tag : {"<!doctype html", "<html", "<head", "<body", "<error>"}) {
    if (text.contains(tag)) {
      return {Format::failed_download,
              "an HTML page, such as a server sends when a download fails; fetch it again"};
    }
  }
  return {Format::text, "text"};
}

}  // namespace convnet
