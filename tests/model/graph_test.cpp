#include <algorithm>
#include <stdexcept>
#include <utility>

#include <gmock/gmock.h>

#include "convnet/model/build.h"
#include "convnet/model/model_file.h"
#include "convnet/model/onnx.h"
#include "convnet/train/run.h"
#include "model/fold.h"
#include "model/graph_builder.h"
#include "support/fixtures.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace convnet {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using testing::refusal;

constexpr Shape cifar_picture{3, 32, 32};
constexpr Shape odd_picture{3, 13, 11};

ConfigText odd_graph() {
  return ConfigText::load(testing::source_folder() / "tests/support/odd_graph.cfg");
}

Model fresh_model(const ConfigText& text, Shape input = odd_picture) {
  const Config config = text.resolve();
  const Architecture architecture = build_architecture(config, input, 2);
  Team team(1);
  return {architecture,
          initial_parameters(config, architecture, team),
          {{0, 0, 0}, {1, 1, 1}},
          {"a", "b"}};
}

/// `hidden`, with scores for every place and their average after it.
ConfigText with_head(const std::string& hidden) {
  return ConfigText::parse(
      hidden + "\n[conv]\nfilters = classes\nsize = 1\n[pool]\ntype = average\nsize = full",
      "my.cfg");
}

Architecture shipped(const char* name, Shape input = cifar_picture) {
  return build_architecture(ConfigText::load(name).resolve(), input, 10);
}

TEST(Graph, BaselinesHaveTheSizesThatPyTorchCounts) {
  EXPECT_EQ(parameter_count(shipped("resnet20")), 272'474);
  EXPECT_EQ(parameter_count(shipped("resnet18")), 11'173'962);
  EXPECT_EQ(parameter_count(shipped("separable")), 543'050);
  EXPECT_EQ(parameter_count(shipped("all_cnn_c")), 1'369'738);
  EXPECT_EQ(parameter_count(shipped("cifar_record")), 1'972'768);
  EXPECT_EQ(parameter_count(shipped("lenet5", {1, 28, 28})), 61'706);
}

TEST(Graph, BlocksAndRepeatsAreShorthand) {
  const std::string net = "[net]\nbatch_norm = true\n";
  const auto conv = [](const std::string& keys) {
    return "[conv]\nfilters = 4\nbias = false\n" + keys + "\n";
  };
  const std::string three = "size = 3\npadding = 1\n";
  const std::string spelled_out = conv(three + "stride = 2") + conv(three + "activation = linear") +
                                  conv("size = 1\nstride = 2\nfrom = input\nadd = conv2") +
                                  conv(three + "repeat = 2\nadd = conv3");
  EXPECT_TRUE(fresh_model(with_head(net + "[residual]\nfilters = 4\nstride = 2\nrepeat = 2")) ==
              fresh_model(with_head(net + spelled_out)));
  EXPECT_TRUE(fresh_model(with_head(conv(three + "stride = 2\nrepeat = 2"))) ==
              fresh_model(with_head(conv(three + "stride = 2") + conv(three))));
}

TEST(Graph, PoolingSizesArePyTorchs) {
  const auto output = [](const std::string& keys) {
    return fresh_model(with_head("[pool]\n" + keys)).architecture.layers()[0].output;
  };
  EXPECT_EQ(output("size = 2"), (Shape{3, 6, 5}));
  EXPECT_EQ(output("size = 3\nstride = 2\npadding = 1"), (Shape{3, 7, 6}));
  EXPECT_EQ(output("size = 4x2\nstride = 1x3\npadding = 2x1"), (Shape{3, 14, 4}));
  EXPECT_EQ(output("size = 2\npadding = same"), (Shape{3, 7, 6}));
  EXPECT_EQ(output("size = full"), (Shape{3, 1, 1}));
}

TEST(Graph, WidthScalesHiddenLayersAndKeepsGroupsWhole) {
  const Architecture wide = fresh_model(odd_graph().set("net.width=1.3")).architecture;
  EXPECT_EQ(wide.layers()[0].output.channels, 8);
  EXPECT_EQ(wide.layers()[3].output.channels, 16);
  EXPECT_EQ(wide.layers()[3].groups, 8);
  EXPECT_EQ(wide.output().channels, 2);
  const Config thin =
      ConfigText::load("mlp500").set("net.width=0.001").set("conv2.filters=10").resolve();
  EXPECT_EQ(parameter_count(build_architecture(thin, {1, 28, 28}, 10)), 784 + 1 + 10 + 10);
}

TEST(Graph, WhatDoesNotFitGetsItsLineAndBothShapes) {
  const auto fault = [](const std::string& hidden) {
    return refusal([&] { fresh_model(with_head(hidden)); });
  };
  EXPECT_THAT(fault("[conv]\nfilters = 3\nsize = 3\nadd = input"),
              AllOf(HasSubstr("my.cfg:1: conv1 gives 11x9x3"), HasSubstr("(my.cfg:4) is 13x11x3")));
  EXPECT_THAT(fault("\n[conv]\nfilters = 4\nsize = 1\ngroups = 2"),
              AllOf(HasSubstr("my.cfg:2"), HasSubstr("13x11x3"), HasSubstr("13x11x4")));
  EXPECT_THAT(fault("[conv]\nfilters = 4\nsize = 1\ngroups = depthwise"), HasSubstr("3 groups"));
  EXPECT_THAT(fault("[pool]\nsize = 3\npadding = 2"), HasSubstr("more than half"));
  EXPECT_THAT(fault("[pool]\nsize = 12"), HasSubstr("pool1: a 12x12 kernel does not fit"));
  EXPECT_THAT(fault("[residual]\nfilters = 3\nrepeat = 1000"), HasSubstr("limit of 1000 layers"));
  EXPECT_THAT(fault("[net]\nwidth = 1000\n[residual]\nfilters = 101"), HasSubstr("net.width"));
}

TEST(Graph, AConfigMadeByHandNeedsAConvolution) {
  const Config config{.layers = {{.kind = LayerKind::pool}}};
  EXPECT_THAT(refusal([&] { build_architecture(config, odd_picture, 3); }), HasSubstr("no [conv]"));
}

TEST(Graph, AMisfitNamesThePicturesThatWouldFit) {
  const Config config = ConfigText::load("lenet5").set("c5.size=5").resolve();
  EXPECT_THAT(refusal([&] { build_architecture(config, {1, 8, 8}, 10); }),
              HasSubstr("--set data.size=28x28"));
}

TEST(Graph, TheTableShowsLinksAndSections) {
  const std::string table = layer_table(shipped("resnet20"));
  EXPECT_THAT(
      table,
      ContainsRegex("conv10 +residual2 +1x1 stride 2 from conv7 +batch norm, add conv9, relu"));
  EXPECT_THAT(table, ContainsRegex("conv22 +conv2 +1x1 +linear +8x8x10"));
  EXPECT_THAT(table, ContainsRegex("pool1 +pool1 +8x8 average +1x1x10"));
}

TEST(Graph, SlidesByItsStrideUnlessBranchesDisagree) {
  const Architecture resnet = shipped("resnet20");
  EXPECT_EQ(sliding_stride(resnet), (Extent{4, 4}));
  EXPECT_EQ(with_input(resnet, {32 + 4 * 5, 32 + 4 * 2}).output(), (Shape{10, 6, 3}));
  EXPECT_TRUE(has_padding(resnet));
  EXPECT_FALSE(has_padding(shipped("fcn", {1, 28, 28})));
  const ConfigText uneven =
      with_head("[pool]\nsize = 11\n[conv]\nfrom = input\nfilters = 3\nsize = full\nadd = pool1");
  EXPECT_EQ(sliding_stride(fresh_model(uneven).architecture), std::nullopt);
}

TEST(Graph, LayersThatAreNoGraphAreRefused) {
  const Layer plain{.input = {2, 1, 1}, .output = {2, 1, 1}, .kernel = {1, 1}};
  const auto build_with = [&](auto change) {
    Layer second = plain;
    change(second);
    return Architecture({plain, second});
  };
  EXPECT_EQ(build_with([](Layer& it) { it.add = 0; }).layers()[1].from, 1);
  EXPECT_THROW(build_with([](Layer& it) { it.from = 0; }), std::invalid_argument);
  EXPECT_THROW(build_with([](Layer& it) { it.add = 2; }), std::invalid_argument);
  EXPECT_THROW(build_with([](Layer& it) { it.groups = 0; }), std::invalid_argument);
  EXPECT_THROW(build_with([](Layer& it) { it.input.width = 2; }), std::invalid_argument);
}

TEST(Graph, TheFileGivesItBackAndRefusesBrokenLinks) {
  const Model model = fresh_model(odd_graph().set("net.batch_norm=true"));
  const TensorFile file = to_tensors(model);
  EXPECT_TRUE(model_from_tensors(file, "m") == model);
  EXPECT_THAT(file.tensors.at("conv2.weight").shape, ::testing::ElementsAre(6, 3, 3, 2));
  const auto fault = [&](const std::string& old, const std::string& now) {
    TensorFile broken = file;
    std::string& text = broken.metadata["architecture"];
    text.replace(text.find(old), old.size(), now);
    return refusal([&] { model_from_tensors(broken, "m"); });
  };
  EXPECT_THAT(fault(R"("add":"conv1")", R"("add":"conv3")"), HasSubstr("no earlier layer"));
  EXPECT_THAT(fault(R"("from":"conv2")", R"("from":"conv1")"), HasSubstr("no layer reads conv2"));
  EXPECT_THAT(fault(R"("groups":2)", R"("groups":4)"), HasSubstr("must divide"));
}

TEST(Graph, StartsFromAModelWithOtherPoolingAndClasses) {
  const testing::TempFolder folder;
  const Model source = fresh_model(odd_graph().set("train.seed=5"));
  save_model(folder / model_file_name, source);
  const auto start_with = [&](const char* assignment) {
    const Config config =
        odd_graph().set("train.init_from=" + folder.path().string()).set(assignment).resolve();
    Team team(1);
    return to_tensors(initial_model(config, testing::prepared(testing::odd_noise(), config), team));
  };
  const TensorFile adapted = start_with("pool1.type=average");
  for (const auto& [name, tensor] : to_tensors(source).tensors) {
    EXPECT_EQ(adapted.tensors.at(name) == tensor, !name.starts_with("conv14.")) << name;
  }
  EXPECT_THAT(
      refusal([&] { start_with("grouped.groups=3"); }),
      HasSubstr(
          "3x2x3 in 2 groups, with bias, no batch norm; the config's conv2 (section grouped)"));
}

TEST(Graph, AMapIsFoundByLayerOrSectionAlsoAfterSaving) {
  const Model model = fresh_model(with_head("[residual]\nname = trunk\nfilters = 3\nrepeat = 2"));
  const Architecture saved = model_from_tensors(to_tensors(model), "m").architecture;
  for (const auto& [name, map] : {std::pair{"input", 0},
                                  {"conv1", 1},
                                  {"Trunk", 4},
                                  {"residual1", 4},
                                  {"conv5", 5},
                                  {"pool1", 6}}) {
    EXPECT_EQ(saved.map_named(name), map) << name;
  }
  EXPECT_EQ(saved.origins().back().section, 2);
  EXPECT_THAT(refusal([&] { saved.map_named("stem"); }), HasSubstr("input, trunk, conv1"));
}

TEST(Graph, PoolingHasBatchNormOnlyIfItAsksAndKeepsItEverywhere) {
  const auto text = [](const std::string& keys) {
    return with_head(
        "[net]\nbatch_norm = true\nbatch_norm_momentum = 0.4\n"
        "[conv]\nfilters = 5\nsize = 1\n[pool]\nsize = 2\n" +
        keys);
  };
  EXPECT_FALSE(fresh_model(text("")).architecture.layers()[1].batch_norm);
  const ConfigText asks = text("batch_norm = true\nactivation = relu");
  Model model = fresh_model(ConfigText::parse(to_text(asks.resolve())));
  const Layer& pool = model.architecture.layers()[1];
  EXPECT_EQ(pool.activation, Activation::relu);
  EXPECT_EQ(pool.batch_norm_momentum, 0.4F);
  model.parameters[model.parameters.layer(1).shift][4] = 7;
  EXPECT_TRUE(model_from_tensors(to_tensors(model), "m") == model);
  EXPECT_EQ(to_tensors(fold_batch_norm(model)).tensors.at("bn_pool1.bias").values[4], 7);

  const testing::TempFolder folder;
  save_model(folder / model_file_name, model);
  const auto start_from_it = [&](ConfigText other) {
    const Config config = other.set("train.init_from=" + folder.path().string()).resolve();
    Team team(1);
    return to_tensors(initial_model(config, testing::prepared(testing::odd_noise(), config), team));
  };
  EXPECT_EQ(start_from_it(asks).tensors.at("bn_pool1.bias").values[4], 7);
  EXPECT_THAT(refusal([&] { start_from_it(text("")); }), HasSubstr("pooling after conv1"));
}

// The comparisons with PyTorch and ONNX Runtime run this config, so a new operation must join it.
TEST(EveryOperation, IsInTheOddGraph) {
  const Architecture architecture = fresh_model(odd_graph()).architecture;
  for (const Operation operation : every<Operation>()) {
    EXPECT_GT(std::ranges::count(architecture.layers(), operation, &Layer::operation), 0)
        << to_string(operation);
  }
}

TEST(EveryOperation, IsSizedCountedSavedAndExported) {
  for (const Operation operation : every<Operation>()) {
    SCOPED_TRACE(to_string(operation));
    GraphBuilder graph({3, 5, 4});
    graph.append(
        {.output = {3}, .kernel = {3, 2}, .stride = {2, 2}, .bias = false, .operation = operation},
        "");
    graph.append({.output = {2}, .kernel = {2, 2}}, "");
    const Architecture architecture = std::move(graph).finish();
    EXPECT_EQ(with_input(architecture, {7, 8}).output(), (Shape{2, 2, 3}));
    EXPECT_EQ(fold_batch_norm(architecture), architecture);

    Index numbers = 0;
    for (const NamedTensor& tensor : named_tensors(architecture)) numbers += tensor.slice.size;
    EXPECT_EQ(numbers, parameter_count(architecture));
    const Model model{architecture, Parameters(architecture), {{0, 0, 0}, {1, 1, 1}}, {"a", "b"}};
    EXPECT_EQ(std::ssize(model.parameters.all()), Parameters::size_for(architecture));
    EXPECT_TRUE(model_from_tensors(to_tensors(model), "m") == model);
    EXPECT_THAT(to_onnx(model), HasSubstr("kernel_shape"));
    EXPECT_THAT(layer_table(architecture), ContainsRegex(architecture.name(0) + " +3x2"));
  }
}

}  // namespace
}  // namespace convnet
