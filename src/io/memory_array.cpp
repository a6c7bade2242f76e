#include "io/memory_array.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>

#include "io/archive.h"
#include "io/array_headers.h"

namespace convnet {

namespace {

/// An array's bytes as runs that each lie without gaps, and the axes along which the runs follow.
struct ByteRuns {
  struct Axis {
    Index size;
    Index stride;
  };

  Index length = 0;
  /// The fastest first.
  std::vector<Axis> axes;
};

/// Past the limits of any reader, so that sizes which a reader will refuse cannot overflow first.
constexpr Index endless_bytes = std::numeric_limits<Index>::max() / 2;

Index capped_product(Index a, Index b) {
  return b != 0 && a > endless_bytes / b ? endless_bytes : a * b;
}

class NpyInMemory final : public Archive {
 public:
  explicit NpyInMemory(const ArrayView& array)
      : header_(npy_header(array.type, array.sizes)),
        first_(static_cast<const char*>(array.first)) {
    if (!array.strides.empty() && array.strides.size() != array.sizes.size()) {
      throw std::invalid_argument("an array needs one stride for each size");
    }
    Stream header(array.name, header_);
    runs_.length = bytes_ = read_npy_header(header).type.bytes;
    for (Index axis = std::ssize(array.sizes) - 1; axis >= 0; --axis) {
      const Index size = array.sizes[axis];
      bytes_ = capped_product(bytes_, size);
      if (size == 1) continue;
      if (array.strides.empty() || (runs_.axes.empty() && array.strides[axis] == runs_.length)) {
        runs_.length = bytes_;
      } else {
        runs_.axes.push_back({size, array.strides[axis]});
      }
    }
  }

  std::unique_ptr<ByteSource> open(const Location& member) override {
    return std::make_unique<Source>(member.archive, *this);
  }
  Index size(Index /*member*/) override { return std::ssize(header_) + bytes_; }
  const char* in_order() const { return runs_.axes.empty() ? first_ : nullptr; }

 private:
  class Source final : public ByteSource {
   public:
    Source(std::shared_ptr<Archive> owner, NpyInMemory& file)
        : owner_(std::move(owner)),
          header_(file.header_),
          runs_(file.runs_),
          size_(file.size(0)),
          run_(file.first_),
          steps_(runs_.axes.size()) {}

    Index read(char* target, Index count) override {
      count = std::min(count, size_ - position_);
      Index done = static_cast<Index>(header_.copy(target, count));
      header_.remove_prefix(done);
      while (done < count) {
        if (used_ == runs_.length) next_run();
        const Index some = std::min(count - done, runs_.length - used_);
        std::memcpy(target + done, run_ + used_, some);
        used_ += some;
        done += some;
      }
      position_ += count;
      return count;
    }
    Index stored_size() const override { return size_; }
    Index stored_position() const override { return position_; }

   private:
    void next_run() {
      used_ = 0;
      for (std::size_t at = 0; at < steps_.size(); ++at) {
        if (++steps_[at] < runs_.axes[at].size) {
          run_ += runs_.axes[at].stride;
          return;
        }
        run_ -= (std::exchange(steps_[at], 0) - 1) * runs_.axes[at].stride;
      }
    }

    std::shared_ptr<Archive> owner_;
    /// What is left of it.
    std::string_view header_;
    const ByteRuns& runs_;
    Index size_;
    Index position_ = 0;
    const char* run_;
    Index used_ = 0;
    std::vector<Index> steps_;
  };

  std::string header_;
  const char* first_;
  Index bytes_ = 0;
  ByteRuns runs_;
};

}  // namespace

Location as_npy_file(const ArrayView& array) {
  return {array.name, std::make_shared<NpyInMemory>(array)};
}

const std::uint8_t* elements_in_memory(const Location& file) {
  const auto* array = dynamic_cast<const NpyInMemory*>(file.archive.get());
  return array == nullptr ? nullptr : reinterpret_cast<const std::uint8_t*>(array->in_order());
}

}  // namespace convnet
