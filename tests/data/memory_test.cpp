#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "data/samples.h"

namespace convnet::testing {
namespace {

class InMemory : public SavedSamples {
 protected:
  DataRequest request_for(ArrayView pictures) const {
    const PartArrays part{std::move(pictures), ArrayView{"y", labels.data(), "|u1", {count}}};
    return {
        .source = std::string(arrays_source),
        .arrays = std::make_shared<const convnet::Arrays>(convnet::Arrays{{Part::train, part}})};
  }
  ArrayView plain() const { return {"x", pixels.data(), "|u1", {count, 4, 4}}; }
};

TEST_F(InMemory, BytesAreUsedWhereTheyLieAndEqualTheirFiles) {
  folder.write("x.npy", npy_images());
  folder.write("y.npy", npy_labels());
  const Data data = load_data(request_for(plain()), team);
  EXPECT_EQ(bytes_of(data.train.bytes()).data(), pixels.data());
  EXPECT_EQ(data.checksum, load().checksum);
}

TEST_F(InMemory, ChangesAreMadeOnACopy) {
  const std::string before = pixels;
  DataRequest turned = request_for(plain());
  turned.transpose = true;
  DataRequest scaled = request_for(plain());
  scaled.range = PixelRange{0, 100};
  EXPECT_EQ(load_data(turned, team).train.image(3)[6], pixel(3, 9));
  EXPECT_EQ(load_data(scaled, team).train.image(3)[6], scaled.range->to_byte(pixel(3, 6)));
  EXPECT_EQ(pixels, before);
}

TEST_F(InMemory, StridesOfAnySignAreFollowed) {
  // Backwards, and with a gap after each row.
  std::string stored;
  for (std::size_t at = 0; at < pixels.size(); at += 4) stored += pixels.substr(at, 4) + '?';
  std::ranges::reverse(stored);
  const ArrayView view{"x", &stored.back(), "|u1", {count, 4, 4}, {-20, -5, -1}};
  expect_samples(load_data(request_for(view), team).train);
}

TEST_F(InMemory, GroupsComeWithTheTrainingPart) {
  const PartArrays part{plain(), ArrayView{"y", labels.data(), "|u1", {count}},
                        ArrayView{"groups", "aabbccddeeff", "|S1", {count}}};
  DataRequest request = request_for(plain());
  request.arrays = std::make_shared<const convnet::Arrays>(convnet::Arrays{{Part::train, part}});
  EXPECT_EQ(load_data(request, team).train.groups.at(5), "c");
}

TEST_F(InMemory, HugeOrAbsentArraysAreRefused) {
  const Index huge = Index{1} << 40;
  const ArrayView view{"x", pixels.data(), "|u1", {huge, huge, 4}, {0, 0, 1}};
  EXPECT_THAT(refusal([&] { load_data(request_for(view), team); }), HasSubstr("the limits are"));
  EXPECT_THAT(refusal([&] { load_data({.source = std::string(arrays_source)}, team); }),
              HasSubstr("pass them again"));
}

}  // namespace
}  // namespace convnet::testing
