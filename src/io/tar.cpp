#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <exception>
#include <filesystem>
#include <unordered_map>

#include "convnet/core/error.h"
#include "io/archive.h"
#include "io/limits.h"

namespace convnet {

namespace {

constexpr Index tar_block = 512;

/// Where a member's bytes lie: in the tar file itself, or in its spool. A broken link has none.
struct TarSpan {
  int descriptor = -1;
  Index offset = 0;
  Index size = 0;
};

class TarMember final : public ByteSource {
 public:
  TarMember(Location location, TarSpan span) : location_(std::move(location)), span_(span) {
    if (span.descriptor < 0) {
      throw InputError("{} is a link to something that is not in its archive", location_.path);
    }
  }

  Index read(char* target, Index count) override {
    count = std::min(count, span_.size - position_);
    for (Index done = 0; done < count;) {
      const Index got =
          pread(span_.descriptor, target + done, count - done, span_.offset + position_);
      if (got < 0 && errno == EINTR) continue;
      if (got <= 0) {
        throw InputError("cannot read {}: {}", location_.path,
                         got < 0 ? std::strerror(errno) : "its archive has shrunk");
      }
      done += got;
      position_ += got;
    }
    return count;
  }
  Index stored_size() const override { return span_.size; }
  Index stored_position() const override { return position_; }

 private:
  /// Keeps the archive open.
  Location location_;
  TarSpan span_;
  Index position_ = 0;
};

struct TarArchive final : Archive {
  std::optional<FileSource> file;
  std::optional<Spool> spool;
  std::vector<TarSpan> spans;

  std::unique_ptr<ByteSource> open(const Location& member) override {
    return std::make_unique<TarMember>(member, spans[member.member]);
  }
  Index size(Index member) override { return spans[member].size; }
};

/// libarchive's one pass over a tar file. Stream undoes gzip: it is quicker, and checks the CRC.
class TarReader {
 public:
  explicit TarReader(const Location& file) : stream_(file), on_disk_(!file.archive) {
    archive_read_support_format_tar(handle_.get());
    archive_read_support_filter_bzip2(handle_.get());
    archive_read_support_filter_xz(handle_.get());
    archive_read_support_filter_zstd(handle_.get());
    archive_read_set_options(handle_.get(), "tar:read_concatenated_archives");
    check(archive_read_open(handle_.get(), this, nullptr, feed, nullptr));
  }

  /// Null at the end.
  archive_entry* next() {
    if (in_entry_) skip_entry();
    const Index end_of_last = position();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(handle_.get(), &entry);
    check(status);
    in_entry_ = status != ARCHIVE_EOF;
    if (in_entry_) return entry;
    // libarchive does not miss the zeros that end a whole archive.
    if (position() < end_of_last + tar_block) refuse("its end is missing");
    return nullptr;
  }

  TarSpan keep(archive_entry* entry, TarArchive& tar) {
    if (on_disk_ && !stream_.is_packed() && archive_entry_sparse_count(entry) == 0 &&
        archive_filter_code(handle_.get(), 0) == ARCHIVE_FILTER_NONE) {
      if (!tar.file) tar.file.emplace(stream_.name());
      return {tar.file->descriptor(), position(), archive_entry_size(entry)};
    }
    Spool& spool = tar.spool ? *tar.spool : tar.spool.emplace(stream_.name());
    const Index start = spool.size();
    for (std::string_view bytes; !(bytes = read()).empty();) spool.append(bytes);
    return {spool.descriptor(), start, spool.size() - start};
  }

 private:
  static la_ssize_t feed(archive* /*handle*/, void* reader, const void** bytes) {
    TarReader& self = *static_cast<TarReader*>(reader);
    try {
      *bytes = self.input_.data();
      check_unpacked_size(self.stream_, self.stream_.is_packed() ? self.stream_.position() : 0);
      return self.stream_.read(self.input_.data(), std::ssize(self.input_));
    } catch (...) {
      self.fault_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void skip_entry() {
    // What is unpacked only to be skipped counts towards the limit too.
    while (archive_filter_code(handle_.get(), 0) != ARCHIVE_FILTER_NONE && !read().empty()) {
      continue;
    }
    check(archive_read_data_skip(handle_.get()));
  }

  std::string_view read() {
    const Index got = archive_read_data(handle_.get(), output_.data(), output_.size());
    if (got < 0) check(ARCHIVE_FATAL);
    check_unpacked_size(stream_, unpacked_ += got);
    return {output_.data(), static_cast<std::size_t>(got)};
  }

  Index position() const { return archive_filter_bytes(handle_.get(), 0); }

  /// A warning is about a name that is not ASCII, which is kept as it is stored.
  void check(int status) const {
    if (fault_) std::rethrow_exception(fault_);
    if (status >= ARCHIVE_OK || status == ARCHIVE_WARN) return;
    const char* cause = archive_error_string(handle_.get());
    refuse(cause != nullptr ? cause : "no cause given");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError("{} is a tar file that is cut off or damaged ({}); fetch it again",
                     stream_.name(), cause);
  }

  Stream stream_;
  bool on_disk_;
  bool in_entry_ = false;
  Index unpacked_ = 0;
  std::vector<char> input_ = std::vector<char>(1 << 16);
  std::vector<char> output_ = std::vector<char>(1 << 16);
  std::exception_ptr fault_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace

std::vector<Location> list_tar(const Location& file) {
  const auto tar = std::make_shared<TarArchive>();
  std::vector<Location> members;
  std::vector<std::pair<Index, std::string>> links;
  TarReader reader(file);
  Index entries = 0;
  while (archive_entry* entry = reader.next()) {
    if (++entries > limits::files) {
      throw InputError("{} holds more files than the limit of {}", file.path, limits::files);
    }
    const char* name = archive_entry_pathname(entry);
    const char* hard = archive_entry_hardlink(entry);
    const char* soft = archive_entry_symlink(entry);
    const bool link = hard != nullptr || soft != nullptr;
    const std::optional<std::string> path = member_path(name != nullptr ? name : "");
    if (!path || (!link && archive_entry_filetype(entry) != AE_IFREG)) continue;
    if (link) {
      const auto target =
          hard != nullptr ? hard : std::filesystem::path(*path).parent_path() / soft;
      links.emplace_back(members.size(), member_path(target.lexically_normal()).value_or(""));
    }
    members.push_back({file.path + '/' + *path, tar, std::ssize(members)});
    tar->spans.push_back(link ? TarSpan{} : reader.keep(entry, *tar));
  }

  // As in unpacking, a later member replaces an earlier one of its name.
  std::unordered_map<std::string_view, Index> latest;
  for (const Location& member : members) {
    latest[std::string_view(member.path).substr(file.path.size() + 1)] = member.member;
  }
  for (const auto& [member, target] : links) {
    if (latest.contains(target)) tar->spans[member] = tar->spans[latest[target]];
  }
  std::vector<bool> kept(members.size());
  for (const auto& [name, member] : latest) kept[member] = true;
  std::erase_if(members, [&](const Location& member) { return !kept[member.member]; });
  return members;
}

}  // namespace convnet
