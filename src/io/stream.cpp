#include "io/stream.h"

#include <algorithm>

#include "convnet/core/error.h"
#include "core/text.h"
#include "io/archive.h"
#include "io/file.h"
#include "io/gzip.h"

namespace convnet {

namespace {

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string bytes) : bytes_(std::move(bytes)) {}

  Index read(char* target, Index count) override {
    const Index got = bytes_.copy(target, count, position_);
    position_ += got;
    return got;
  }
  Index stored_size() const override { return std::ssize(bytes_); }
  Index stored_position() const override { return position_; }

 private:
  std::string bytes_;
  Index position_ = 0;
};

}  // namespace

class Stream::Peekable final : public ByteSource {
 public:
  explicit Peekable(std::unique_ptr<ByteSource> source) : source_(std::move(source)) {}

  std::string_view peek(Index count) {
    if (const Index held = std::ssize(ahead_); held < count) {
      ahead_.resize(count);
      ahead_.resize(held + source_->read(ahead_.data() + held, count - held));
    }
    return std::string_view(ahead_).substr(0, count);
  }

  Index read(char* target, Index count) override {
    const Index held = ahead_.copy(target, count);
    ahead_.erase(0, held);
    return held + source_->read(target + held, count - held);
  }
  Index stored_size() const override { return source_->stored_size(); }
  Index stored_position() const override { return source_->stored_position(); }
  Index size_bound() const override { return source_->size_bound(); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::string ahead_;
};

Stream::Stream(std::string name, std::unique_ptr<ByteSource> source)
    : name_(std::move(name)), source_(std::make_unique<Peekable>(std::move(source))) {
  if (stored_size() < 0) {
    throw InputError("{} is not a regular file; save the data to one first", name_);
  }
  // Twice, because some servers pack a .gz file again on its way.
  for (int layer = 0; layer < 2 && is_gzip(peek(2)); ++layer) {
    source_ = std::make_unique<Peekable>(inflate(std::move(source_), name_));
    packed_ = true;
  }
}

Stream::Stream(const Location& file)
    : Stream(file.path,
             file.archive ? file.archive->open(file) : std::make_unique<FileSource>(file.path)) {}

Stream::Stream(std::string name, std::string bytes)
    : Stream(std::move(name), std::make_unique<MemorySource>(std::move(bytes))) {}

Stream::Stream(Stream&&) noexcept = default;
Stream& Stream::operator=(Stream&&) noexcept = default;
Stream::~Stream() = default;

std::string_view Stream::peek(Index count) { return source_->peek(count); }

Index Stream::read(char* target, Index count) {
  const Index got = source_->read(target, count);
  position_ += got;
  return got;
}

std::string Stream::read_rest(Index max_bytes) {
  std::string bytes =
      source_->read_rest(name_, std::min(remaining_bound() + 1, Index{1} << 16), max_bytes);
  position_ += std::ssize(bytes);
  return bytes;
}

Index Stream::remaining_bound() const {
  return std::max<Index>(0, source_->size_bound() - position_);
}
Index Stream::stored_position() const { return source_->stored_position(); }
Index Stream::stored_size() const { return source_->stored_size(); }

}  // namespace convnet
