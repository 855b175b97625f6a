#include <algorithm>

#include "graphs/Fragments.h"
#include "helpers.h"
#include "model/Model.h"
#include "nodes/groups/ImageInputGroup.h"
#include "nodes/sima/Dequant.h"
#include "nodes/sima/Preproc.h"
#include "nodes/sima/SimaBoxDecode.h"
#include "onnx_writer.h"
#include "pipeline/StageRun.h"
#include "stripes.h"

namespace simaai::neat {
namespace {

using mlasim::testing::run_mlasim;
using mlasim::testing::TempDir;

Model stripes_model(const Model::Options& options = {}) {
  return Model(build_path("models/stripes.tar.gz"), options);
}

Model::Options bgr_pictures() {
  Model::Options options;
  options.preprocess.color_convert.input_format = PreprocessColorFormat::BGR;
  options.preprocess.normalize.enable = AutoFlag::On;
  return options;
}

TensorList stripes_tensor(int kind) {
  return {Tensor::from_vector(stripes::draw_tensor(kind), {224, 224, 3})};
}

/// Red stripes in RGB order are blue ones in BGR order.
cv::Mat bgr_stripes(int kind, int side) {
  const int mirrored = (2 - kind / 4) * 4 + kind % 4;
  return cv::Mat(stripes::draw(mirrored, 0, side, side), true).reshape(3, side);
}

int top_class(const TensorList& outputs) {
  const Floats scores = stored<float>(outputs.at(0));
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

/// difference = a - b, over six channels, which the MLA pads.
Model subtractor(const TempDir& folder, std::vector<std::string> pack_options) {
  mlasim::OnnxWriter net;
  const std::string a = net.input("a", {-1, 6, 2, 2});
  net.output(net.node("Sub", {a, net.input("b", {-1, 6, 2, 2})}, {}, "difference"));
  net.save(folder.file("sub.onnx"));
  pack_options.insert(pack_options.begin(),
                      {"pack", folder.file("sub.onnx"), "-o", folder.file("sub.tar.gz")});
  const auto packed = run_mlasim(pack_options);
  EXPECT_EQ(packed.status, 0) << packed.err;
  return Model(folder.file("sub.tar.gz"));
}

Tensor named(const char* name, float value, std::int64_t batch = 1) {
  Tensor tensor = Tensor::from_vector(Floats(24 * batch, value), {batch, 2, 2, 6});
  tensor.route.name = name;
  return tensor;
}

TEST(Model, DescribesItsRoute) {
  const Model model = stripes_model();
  EXPECT_EQ(model.input_specs().at(0).shape, (Shape{224, 224, 3}));
  EXPECT_EQ(model.output_specs().at(0).shape, (Shape{1, 12}));
  const Model::ModelInfo info = model.info();
  EXPECT_EQ(info.model_name, "stripes");
  EXPECT_TRUE(info.needs.pre_quantization && info.needs.post_detessellation &&
              !info.needs.pre_cast);
  EXPECT_EQ(info.selection.selected_post_kind, "detessdequant");
  EXPECT_EQ(model.resolved_preprocess_plan().graph_family, PreprocessGraphFamily::QuantTess);
  EXPECT_EQ(model.preprocess_requirements().q_zp, -128);
  EXPECT_CONTAINS(model.graph().describe(), "DetessDequant");
  EXPECT_CONTAINS(model.graph({.name_suffix = "_left"}).describe_backend(), "mla_0_left");

  const TensorSpec picture = stripes_model(bgr_pictures()).input_specs().at(0);
  EXPECT_EQ(picture.shape, (Shape{-1, -1, 3}));
  EXPECT_EQ(picture.image_format, ImageType::BGR);
}

TEST(Model, ClassifiesTensorsAndPicturesOfChangingSize) {
  Model tensors = stripes_model();
  Model pictures = stripes_model(bgr_pictures());
  Model::Runner runner =
      pictures.build(std::vector{bgr_stripes(0, 500)}, {}, {.preset = RunPreset::Realtime});
  for (const int kind : {0, 5, 10, 11}) {
    EXPECT_EQ(top_class(tensors.run(stripes_tensor(kind))), kind);
    const std::vector<cv::Mat> picture{bgr_stripes(kind, 200 + 20 * kind)};
    EXPECT_EQ(top_class(pictures.run(std::vector{bgr_stripes(kind, 300)})), kind);
    ASSERT_TRUE(runner.push(picture));
    EXPECT_EQ(top_class(runner.pull().tensors), kind);
  }
  EXPECT_TRUE(runner.pull(5).empty());
}

TEST(Model, FragmentsStagesAndNodesAllGiveTheWholeRoutesBytes) {
  Model model = stripes_model(bgr_pictures());
  const std::vector<cv::Mat> picture{bgr_stripes(6, 300)};
  const Floats whole = stored<float>(model.run(picture).at(0));

  Graph fragments =
      around(nodes::Preproc(PreprocOptions(model)), model.inference(), model.postprocess());
  EXPECT_EQ(stored<float>(fragments.run(picture).at(0)), whole);

  const TensorList raw = stages::Infer(stages::Preproc({picture[0], picture[0]}, model), model);
  ASSERT_EQ(raw.size(), 2U);
  EXPECT_EQ(raw[1].dtype, TensorDType::Int8);
  EXPECT_EQ(raw[1].semantic.preprocess.value_or(PreprocessRuntimeMeta{}).original_width, 300);
  EXPECT_EQ(stored<float>(stages::Postprocess(raw, model).at(1)), whole);

  Model::Options bare = bgr_pictures();
  bare.inference_terminal.mla_only = true;
  EXPECT_EQ(stored<std::int8_t>(stripes_model(bare).run(picture).at(0)),
            stored<std::int8_t>(raw[0]));
}

TEST(Model, PresetsAndTransformsNormaliseAsDocumented) {
  // The model's input codes are round(255 x) - 128, and its tiles start with the first pixel.
  const auto first_pixel = [](auto change) {
    Model::Options options;
    options.preprocess.kind = InputKind::Image;
    options.preprocess.normalize.enable = AutoFlag::On;
    change(options.preprocess);
    const cv::Mat wide(100, 200, CV_8UC3, cv::Scalar(150, 150, 150));
    const Codes codes = stored<std::int8_t>(stages::Preproc({wide}, stripes_model(options)).at(0));
    return Ints{codes[0] + 128, codes[1] + 128, codes[2] + 128};
  };
  EXPECT_EQ(first_pixel([](auto&) {}), (Ints{0, 0, 0}));
  EXPECT_EQ(first_pixel([](auto& o) { o.resize.mode = ResizeMode::Stretch; }), (Ints{0, 0, 0}));
  EXPECT_EQ(first_pixel([](auto& o) {
              o.resize = {.enable = AutoFlag::On, .pad_value = 1};
              o.normalize = {.stddev = {9, 9, 9}};
            }),
            (Ints{129, 129, 129}))
      << "normalisation at Auto is off";
  EXPECT_EQ(first_pixel([](auto& o) { o.preset = NormalizePreset::COCO_YOLO; }),
            (Ints{114, 114, 114}));
  EXPECT_EQ(first_pixel([](auto& o) {
              o.preset = NormalizePreset::ImageNet;
              o.resize = {.enable = AutoFlag::On, .mode = ResizeMode::Stretch};
            }),
            (Ints{115, 151, 207}));
  EXPECT_EQ(first_pixel([](auto& o) {
              o.transforms = {{.resize = {.enable = AutoFlag::On, .mode = ResizeMode::Crop}},
                              {.type = TransformType::Normalize,
                               .normalize = {AutoFlag::On, {0, 0, 0}, {1, 2, 3}}}};
            }),
            (Ints{150, 75, 50}));
}

TEST(Model, PreprocessesRegionsWithPaddingOutsideThePicture) {
  Model::Options options = bgr_pictures();
  options.preprocess.resize = {.enable = AutoFlag::On, .pad_value = 10};
  const Model model = stripes_model(options);
  cv::Mat scene(600, 600, CV_8UC3, cv::Scalar());
  bgr_stripes(9, 224).copyTo(scene(cv::Rect(300, 100, 224, 224)));
  const TensorList regions =
      stages::Preproc({scene}, model, {{0, 300, 100, 224, 224}, {0, -50, 0, 112, 112}});
  EXPECT_EQ(top_class(stages::Postprocess(stages::Infer(TensorList{regions.at(0)}, model), model)),
            9);
  EXPECT_EQ(stored<std::int8_t>(regions.at(1)).at(0), 10 - 128);
  const auto meta = regions[1].semantic.preprocess.value_or(PreprocessRuntimeMeta{});
  EXPECT_EQ(meta.affine_m00 * 100 + meta.affine_m02, 0);
  EXPECT_THROW(stages::Preproc({scene}, model, {{1, 0, 0, 8, 8}}), std::invalid_argument);
}

TEST(Model, BindsSeveralInputsByPositionInEveryPrecisionAndRouteStyle) {
  for (const std::vector<std::string>& options : {std::vector<std::string>{"--batch", "1"},
                                                  {"--batch", "1", "--route", "tessellated"},
                                                  {"--batch", "1", "--input-range", "0,4"},
                                                  {"--batch", "3"}}) {
    const TempDir folder;
    Model model = subtractor(folder, options);
    const int batch = model.compiled_batch_size();
    EXPECT_EQ(std::to_string(batch), options[1]);
    const TensorList swapped{named("b", 1, batch), named("a", 3, batch)};
    const Floats expected(std::size_t{24} * batch, -2);
    expect_near(stored<float>(model.run(swapped).at(0)), expected, 0.06F);
    const Sample bundle = make_bundle_sample({make_tensor_sample("b", named("", 1, batch)),
                                              make_tensor_sample("a", named("", 3, batch))});
    expect_near(stored<float>(model.build(bundle).run(bundle).tensors.at(0)), expected, 0.06F);
    expect_near(stored<float>(around(model).run(bundle).tensors.at(0)), expected, 0.06F);
  }
}

TEST(Model, ChecksTheOrderAndTheTensorsOfACombineBeforeIt) {
  const TempDir folder;
  const Model model = subtractor(folder, {});
  const auto build_after = [&](const std::vector<std::string>& names) {
    Graph app;
    app.connect(graphs::Combine(names, "both"), model).connect(model, nodes::Output("difference"));
    return app.build();
  };
  auto run = build_after({"a", "b"});
  auto subtract_one_from = [&, frame = 0](const Tensor& tensor) mutable {
    for (const auto& [input, pushed] : {std::pair{"a", tensor}, std::pair{"b", named("", 1)}}) {
      run.push(input, {.kind = SampleKind::Tensor, .tensor = pushed, .frame_id = frame});
    }
    ++frame;
    return stored<float>(run.pull_tensors().at(0));
  };
  const Tensor channels_first = Tensor::from_vector(Floats(24), {6, 2, 2});
  const Tensor integers = Tensor::from_vector(Ints(24), {2, 2, 6});
  EXPECT_CONTAINS(thrown_message([&] { subtract_one_from(channels_first); }), "input_shape");
  run = build_after({"a", "b"});
  EXPECT_CONTAINS(thrown_message([&] { subtract_one_from(integers); }), "kernel_binding");
  run = build_after({"a", "b"});
  EXPECT_EQ(subtract_one_from(named("", 3)), Floats(24, 2));
  run = build_after({"b", "a"});
  EXPECT_EQ(subtract_one_from(named("", 3)), Floats(24, -2));
}

TEST(Model, RunsAnArchiveOfSeveralStagesAndCanStopBetweenThem) {
  const TempDir folder;
  mlasim::OnnxWriter net;
  const std::string x = net.input("x", {1, 4, 2, 2});
  const std::string rectified =
      net.node("Relu", {net.node("Add", {x, x}, {}, "doubled")}, {}, "rectified");
  net.output(net.node("Add", {rectified, net.input("skip", {1, 4, 2, 2})}, {}, "sum"));
  net.output(net.node("Flatten", {net.node("GlobalAveragePool", {"sum"})}, {}, "mean"));
  net.save(folder.file("relay.onnx"));
  std::filesystem::copy(mlasim::testing::source_path("tests/fuzz/seeds/manifest/relay_mpk.json"),
                        folder.path());
  const std::string archive = folder.file("relay.tar.gz");
  const auto packed =
      run_mlasim({"pack", folder.file("relay_mpk.json"), "--mla-cycles", "2000", "-o", archive});
  ASSERT_EQ(packed.status, 0) << packed.err;

  const TensorList inputs{Tensor::from_vector(Floats(16, 1.25F), {2, 2, 4}),
                          Tensor::from_vector(Floats(16, 2), {2, 2, 4})};
  const TensorList outputs = Model(archive).run(inputs);
  EXPECT_EQ(stored<float>(outputs.at(0)), Floats(4, 4.5F));
  EXPECT_EQ(stored<float>(outputs.at(1)), Floats(16, 4.5F));
  const TensorList middle =
      Model(archive, {.inference_terminal = {.last_processor = "A65"}}).run(inputs);
  EXPECT_TRUE(std::ranges::any_of(
      middle, [](const Tensor& tensor) { return stored<float>(tensor) == Floats(16, 2.5F); }));
}

TEST(Model, ThePlannerPutsDequantAfterAnInt8Stage) {
  const TempDir folder;
  Model model = subtractor(folder, {"--batch", "1", "--input-range", "0,4"});
  EXPECT_CONTAINS(model.postprocess().describe_backend(), "n0_dequant");
  Graph by_hand =
      around(model.preprocess(), model.inference(), nodes::Dequant(DequantOptions(model)));
  const TensorList inputs{named("a", 1), named("b", 4)};
  EXPECT_EQ(stored<float>(by_hand.run(inputs).at(0)), stored<float>(model.run(inputs).at(0)));
  EXPECT_CONTAINS(thrown_message([&] {
                    DequantOptions{subtractor(folder, {"--batch", "1"})};
                  }),
                  "has cast after its inference");
}

TEST(Model, FailsWithNeatsCodes) {
  const TempDir folder;
  const auto opening = [](const std::string& path) { return thrown_message([&] { Model{path}; }); };
  EXPECT_CONTAINS(opening(folder.file("absent.tar.gz")), "[io.parse] ModelPack: invalid_archive");
  EXPECT_CONTAINS(opening(folder.write("text.tar.gz", "text")),
                  "[io.parse] ModelPack: invalid_archive");
  EXPECT_CONTAINS(opening(folder.write("model.zip", "")), "unsupported_extension");

  const auto running = [](const Model::Options& options, const TensorList& inputs) {
    return thrown_message([&] { stripes_model(options).run(inputs); });
  };
  const Tensor right = stripes_tensor(0).at(0);
  const TensorList picture{from_cv_mat(bgr_stripes(0, 300))};
  EXPECT_CONTAINS(running({}, {right, right}), "[misconfig.input_shape]");
  EXPECT_CONTAINS(running({}, {Tensor::from_vector(stripes::draw_tensor(0), {3, 224, 224})}),
                  "[misconfig.input_shape]");
  EXPECT_CONTAINS(running({}, picture), "InputKind::Image");
  const auto changed = [&](auto change) {
    Model::Options options = bgr_pictures();
    change(options);
    return running(options, picture);
  };
  EXPECT_CONTAINS(changed([](auto& o) { o.preprocess.input_max_width = 299; }), "input_capacity");
  EXPECT_CONTAINS(changed([](auto& o) { o.preprocess.resize.enable = AutoFlag::Off; }), "224x224");
  EXPECT_CONTAINS(changed([](auto& o) { o.preprocess.resize.width = 100; }), "mla_0 takes");
  EXPECT_CONTAINS(changed([](auto& o) { o.preprocess.quantize.scale = 3; }), "preprocess.quantize");
  EXPECT_CONTAINS(changed([](auto& o) { o.preprocess.layout_convert.perm = {2, 0, 1}; }), "layout");
  EXPECT_CONTAINS(changed([](auto& o) { o.processcvu.pre_run_target = "A65"; }), "EV74 only");
  EXPECT_CONTAINS(changed([](auto& o) { o.decode_type = BoxDecodeType::EffDet; }), "effdet");
  EXPECT_CONTAINS(changed([](auto& o) {
                    o.decode_type = BoxDecodeType::YoloV8;
                    o.top_k = 1;
                  }),
                  "64 channels");
  EXPECT_CONTAINS(changed([](auto& o) { o.inference_terminal.last_stage_index = 1; }), "mla_0");
  EXPECT_CONTAINS(stripes_model({.top_k = 5}).info().warnings.at(0), "decode_type");
}

TEST(Model, ASourceThatIsTooLargeIsANeatErrorOnlyOutsideAChain) {
  const TempDir folder;
  const std::string picture = folder.write("wide.ppm", "P6 16 2 255\n" + std::string(96, 'x'));
  Model::Options options = bgr_pictures();
  options.preprocess.color_convert.input_format = PreprocessColorFormat::NV12;
  options.preprocess.input_max_width = 8;
  const Model model = stripes_model(options);
  const auto thrown_by = [&](const std::shared_ptr<Node>& output) -> std::string {
    Graph graph;
    graph.add(nodes::groups::ImageInputGroup({.path = picture})).add(model).add(output);
    try {
      graph.build();
    } catch (const NeatError& error) {
      return error.report().error_code;
    } catch (const std::runtime_error& error) {
      return std::string("plain ") + error.what();
    }
    return "nothing";
  };
  EXPECT_CONTAINS(thrown_by(nodes::Output()), "plain [misconfig.input_capacity] Preproc takes");
  EXPECT_EQ(thrown_by(nodes::Output("scores")), "misconfig.pipeline_shape");
}

TEST(Model, AResizeModeMayNotRelabelTheRoutesOwn) {
  Model::Options options;
  options.preprocess.preset = NormalizePreset::COCO_YOLO;
  options.decode_type = BoxDecodeType::YoloV26;
  const Model model(build_path("models/blocks.tar.gz"), options);
  const auto decoder = [&](ResizeMode mode) {
    nodes::SimaBoxDecode(model, BoxDecodeOptions(BoxDecodeType::YoloV26), "", {}, {}, 0, 0, 0, 0,
                         mode);
  };
  EXPECT_NO_THROW(decoder(ResizeMode::Letterbox));
  EXPECT_THROW(decoder(ResizeMode::Stretch), std::invalid_argument);
}

TEST(Model, ARunnerCopiesItsOutputsOnlyForARouteOfTheMlaAlone) {
  Model::Options options;
  options.inference_terminal.mla_only = true;
  const TensorList input = stripes_tensor(0);
  EXPECT_FALSE(stripes_model(options).run(sample_from_tensors(input)).owned);
  const Model whole = stripes_model();
  const Tensor tiles = around(whole.preprocess()).run(input).at(0).mla(true);
  options.preprocess.quantize.enable = options.preprocess.tessellate.enable = AutoFlag::Off;
  EXPECT_TRUE(stripes_model(options).run(sample_from_tensors({tiles})).owned);
}

TEST(Model, ItsBenchmarkFollowsItsOptions) {
  const BenchmarkReport overlapped = stripes_model().benchmark(20);
  EXPECT_GT(overlapped.fps, 1000 / overlapped.latency_ms);
  Model::Options options;
  options.processcvu = {"A65", "A65"};
  EXPECT_NE(stripes_model(options).benchmark(20).latency_ms, overlapped.latency_ms);
  EXPECT_THROW(stripes_model().benchmark(0), std::runtime_error);
}

TEST(Model, EverySharedManifestRunsForTimeButNotForValues) {
  const std::filesystem::path manifests = mlasim::testing::shared_path("manifests");
  if (!std::filesystem::exists(manifests)) {
    GTEST_SKIP() << "no sample manifests";
  }
  const TempDir folder;
  const std::string archive = folder.file("model.tar.gz");
  const std::string program = build_path("tests/bin/run_archive");
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(manifests)) {
    if (entry.path().extension() == ".json") {
      ASSERT_EQ(run_mlasim({"pack", entry.path(), "--mla-cycles", "1000000", "-o", archive}).status,
                0);
      const auto outcome = run_mlasim({"run", "--timing-only", "--", program, archive});
      EXPECT_EQ(outcome.status, 0) << entry.path() << outcome.out << outcome.err;
      ++count;
    }
  }
  EXPECT_GE(count, 7);
  const auto refused = run_mlasim({"run", "--", program, archive});
  EXPECT_EQ(refused.status, 1);
  EXPECT_CONTAINS(refused.out, "--onnx");
  EXPECT_CONTAINS(refused.out, "--timing-only");
}

} // namespace
} // namespace simaai::neat
