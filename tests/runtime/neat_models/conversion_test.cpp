// Device tensors, and the nodes that convert types, tiles and pictures.
#include <bit>
#include <chrono>
#include <numeric>
#include <opencv2/imgproc.hpp>

#include "helpers.h"
#include "nodes/sima/Cast.h"
#include "nodes/sima/ConfiguredNodes.h"
#include "nodes/sima/Dequant.h"
#include "nodes/sima/Preproc.h"
#include "runtime/neat/src/tensor/bridge.h"

namespace simaai::neat {
namespace {

template <typename Options> Options configured(const char* json) {
  Options options;
  options.config_json = nlohmann::json::parse(json);
  return options;
}

DequantOptions dequant_by(double scale, int zero_point) {
  DequantOptions options;
  options.q_scale = scale;
  options.q_zp = zero_point;
  return options;
}

TEST(DeviceTensor, TransfersKeepTheBytesAndTakeSimulatedTime) {
  const Floats values(1U << 18U, 1.5F);
  const auto start = std::chrono::steady_clock::now();
  const Tensor on_cvu = Tensor::from_vector(values, {512, 512});
  EXPECT_GT(std::chrono::steady_clock::now() - start, std::chrono::microseconds(20));
  EXPECT_EQ(on_cvu.device.type, DeviceType::SIMA_CVU);
  EXPECT_EQ(on_cvu.mla().storage, on_cvu.storage);
  EXPECT_CONTAINS(thrown_message([&] { on_cvu.data_ptr<float>(); }), "not on CPU");
  const Tensor on_mla = on_cvu.mla(true);
  EXPECT_EQ(on_mla.device.type, DeviceType::SIMA_MLA);
  EXPECT_EQ(on_mla.cpu().data_ptr<float>()[values.size() - 1], 1.5F);
}

TEST(DeviceTensor, StoresReachTheDeviceAndItsResultsReachTheCpu) {
  const Tensor input = Tensor::from_vector(Codes(256), {256});
  RunOptions options;
  options.output_memory = OutputMemory::ZeroCopy;
  auto run = chain_of({nodes::Dequant(dequant_by(2, 0))}).build(TensorList{input}, options);
  // More frames than the pool has buffers, so that stale lines would show.
  for (int frame = 1; frame < 10; ++frame) {
    std::memset(input.map_write().data, frame, 256);
    const Tensor output = run.run(TensorList{input}).at(0);
    ASSERT_TRUE(output.read_only && output.storage->kind == StorageKind::GstSample);
    ASSERT_EQ(static_cast<const float*>(output.map_read().data)[255], frame / 2.0F);
  }
}

TEST(DeviceTensor, AViewAtAnOffsetIsPushedInPlaceUnlessItHasGaps) {
  Tensor view = Tensor::from_vector(Codes{1, 2, 3, 4, 5, 6}, {6});
  view.byte_offset = 3;
  view.shape = {2};
  EXPECT_EQ(stored<float>(through({nodes::Dequant(dequant_by(1, 0))}, {view})), (Floats{4, 5}));
  view.strides_bytes = {2};
  EXPECT_THROW(through({nodes::Dequant(dequant_by(1, 0))}, {view}), std::invalid_argument);
  EXPECT_EQ(stored<float>(through({nodes::Dequant(dequant_by(1, 0))}, {view.clone().cvu()})),
            (Floats{4, 6}));
}

TEST(Dequant, GivesTheWorkedExampleForEveryTensor) {
  const Tensor codes = Tensor::from_vector(Codes{10, -56}, {1, 2});
  const TensorList values =
      chain_of({nodes::Dequant(dequant_by(8.084461464679606, -56))}).run(TensorList{codes, codes});
  ASSERT_EQ(values.size(), 2U);
  EXPECT_EQ(values[1].shape, (Shape{1, 2}));
  EXPECT_EQ(stored<float>(values[1]), (Floats{8.1638098F, 0}));
}

TEST(Dequant, DescribesItselfAsItsPageSays) {
  DequantOptions options = dequant_by(0.5, -3);
  const Dequant node(options);
  EXPECT_EQ(node.kind(), "Dequant");
  EXPECT_EQ(node.caps_behavior(), NodeCapsBehavior::Static);
  EXPECT_EQ(node.options().q_zp, -3);
  EXPECT_EQ(node.element_names(3), std::vector<std::string>{"n3_dequant"});
  EXPECT_EQ(node.backend_fragment(3), "neatdequant name=n3_dequant q-scale=0.5 q-zp=-3");
  const NodeContractDefinition definition = node.contract_definition();
  EXPECT_EQ(definition.plugin_kind, "dequant");
  EXPECT_TRUE(definition.inputs.at(0).require_quant);
  EXPECT_EQ(definition.outputs.at(0).port_id, "output_tensor");
  options.element_name = "mine";
  EXPECT_EQ(Dequant(options).element_names(3).at(0), "mine");

  EXPECT_CONTAINS(thrown_message([] { nodes::Dequant(); }), "q_scale and q_zp");
  DequantOptions locked = dequant_by(1, 0);
  locked.num_buffers = locked.num_buffers_model = 7;
  locked.num_buffers_locked = true;
  EXPECT_CONTAINS(thrown_message([&] { nodes::Dequant(locked); }), "1 buffer or 4");
  EXPECT_CONTAINS(thrown_message([] { nodes::Dequant(dequant_by(0, 0)); }), "positive");
}

TEST(Dequant, AnAppliedContractHoldsItToThoseTensors) {
  const auto node = std::make_shared<Dequant>(dequant_by(2, 1));
  const Tensor codes = Tensor::from_vector(Codes{3, 5}, {2});
  CompiledNodeContract contract;
  std::string error = "unset";
  ASSERT_TRUE(node->compile_node_contract({4, {sample_from_tensors({codes})}}, &contract, &error));
  EXPECT_EQ(error, "");
  EXPECT_EQ(contract.element_name, "n4_dequant");
  EXPECT_EQ(contract.outputs.at(0).dtype, TensorDType::Float32);
  EXPECT_FALSE(node->compile_node_contract({.immediate_upstream = &contract}, nullptr, &error));
  EXPECT_CONTAINS(error, "float32[2]");
  Cast().apply_compiled_contract(contract, &error);
  EXPECT_CONTAINS(error, "for 'Dequant'");

  node->apply_compiled_contract(contract, &error);
  EXPECT_EQ(stored<float>(through({node}, {codes})), (Floats{1, 2}));
  EXPECT_CONTAINS(refusal({node}, {Tensor::from_vector(Codes(3), {3})}), "contract");
}

TEST(Conversions, GiveTheWorkedExamples) {
  const Tensor codes =
      through({nodes::Quant(configured<QuantOptions>(R"({"q_scale": 4, "q_zp": -3})"))},
              {Tensor::from_vector(Floats{0.125, 0.375, 0.625, -0.375, 40}, {5})});
  EXPECT_EQ(stored<std::int8_t>(codes), (Codes{-3, -1, -1, -5, 127}));
  EXPECT_EQ(codes.semantic.quant.value_or(QuantSpec{}).scale, 0.25F);

  const Floats ties{std::bit_cast<float>(0x3F808000), std::bit_cast<float>(0x3F818000)};
  EXPECT_EQ(stored<std::uint16_t>(through({nodes::Cast({CastDirection::Fp32ToBf16})},
                                          {Tensor::from_vector(ties, {2})})),
            (std::vector<std::uint16_t>{0x3F80, 0x3F82}));

  const char* const config = R"({"slice_shape": [2, 2, 1], "output_shape": [3, 3, 1]})";
  const Codes grid{0, 1, 2, 3, 4, 5, 6, 7, 8};
  const Codes tiles = stored<std::int8_t>(through({nodes::Tess(configured<TessOptions>(config))},
                                                  {Tensor::from_vector(grid, {3, 3, 1})}));
  ASSERT_EQ(tiles.size(), 64U);
  EXPECT_EQ((Codes{tiles[2], tiles[17], tiles[32], tiles[48]}), (Codes{3, 5, 6, 8}));
  EXPECT_EQ(stored<std::int8_t>(through({nodes::Detess(configured<DetessOptions>(config))},
                                        {Tensor::from_vector(tiles, {1, 64})})),
            grid);
}

/// What Neat asks of a fused node: the pool that a model's options would give it.
template <typename Options> Options as_of_a_model() {
  Options options;
  options.num_buffers = options.num_buffers_model = 4;
  options.num_buffers_locked = true;
  return options;
}

TEST(Conversions, AFusedNodeAfterTheNetworkNeedsAModel) {
  EXPECT_CONTAINS(thrown_message([] { nodes::DetessDequant(); }), "DetessDequantOptions(model)");
  EXPECT_CONTAINS(thrown_message([] { nodes::DetessCast(); }), "DetessCastOptions(model)");
}

TEST(Conversions, FusedAndSeparateNodesRoundTripAlike) {
  Floats values(std::size_t{5} * 7 * 3);
  std::iota(values.begin(), values.end(), -50.0F);
  const Tensor input = Tensor::from_vector(values, {1, 5, 7, 3});
  const auto quanttess = nodes::QuantTess(configured<QuantTessOptions>(
      R"({"q_scale": 2, "q_zp": 1, "slice_shape": [2, 3, 2], "cblock": true})"));
  const auto casttess =
      nodes::CastTess(configured<CastTessOptions>(R"({"slice_shape": [4, 4, 3]})"));
  for (const Nodes& nodes :
       {Nodes{quanttess, nodes::DetessDequant(as_of_a_model<DetessDequantOptions>())},
        {quanttess, nodes::Detess(), nodes::Dequant(dequant_by(2, 1))},
        {casttess, nodes::DetessCast(as_of_a_model<DetessCastOptions>())},
        {casttess, nodes::Detess(), nodes::Cast()}}) {
    EXPECT_EQ(stored<float>(through(nodes, {input})), values);
  }
  // Tiles that have left one graph can enter another.
  EXPECT_EQ(stored<float>(through({nodes::DetessDequant(as_of_a_model<DetessDequantOptions>())},
                                  {through({quanttess}, {input}).cvu()})),
            values);
  EXPECT_CONTAINS(refusal({casttess, nodes::Cast()}, {input}), "detessellate it first");
}

TEST(Conversions, NoConfigurationIsIgnored) {
  const auto message = [](const char* json) {
    return thrown_message([&] {
      through({nodes::QuantTess(configured<QuantTessOptions>(json))},
              {Tensor::from_vector(Floats(4), {2, 2, 1})});
    });
  };
  EXPECT_CONTAINS(message(R"({"q_scal": 1})"), "did you mean 'q_scale'");
  EXPECT_CONTAINS(message(R"({"q_scale": 1})"), "needs a q_zp");
  EXPECT_CONTAINS(message(R"({"q_scale": 1, "q_zp": 0.5})"), "q_zp: '0.5' is not a whole number");
  EXPECT_CONTAINS(message(R"({"q_scale": "1", "q_zp": 0})"), "q_scale: expected a number");
  EXPECT_CONTAINS(message(R"({"q_scale": 1, "q_zp": 0})"), "slice_shape");
  EXPECT_CONTAINS(message(R"({"slice_shape": [2, 0, 1]})"), "positive");
  EXPECT_CONTAINS(message(R"({"input_shape": [4, 2, 1]})"), "another shape");

  const mlasim::testing::TempDir folder;
  QuantOptions options;
  options.config_path =
      folder.write("quant.json", "\xEF\xBB\xBF{\"q_scale\": 2,\r\n\"q_zp\": 0}\r\n");
  EXPECT_EQ(
      stored<std::int8_t>(through({nodes::Quant(options)}, {Tensor::from_vector(Floats{3}, {1})})),
      Codes{6});
  options.config_path = folder.write("cut.json", "{\"q_scale\":");
  EXPECT_CONTAINS(thrown_message([&] { nodes::Quant(options); }), "cut.json");
}

PreprocOptions letterbox_to_8x8() {
  PreprocOptions options;
  options.output_shape = {8, 8, 3};
  options.output_dtype = "FP32";
  options.tessellate = false;
  options.pad_value = 51;
  return options;
}

TEST(Preproc, TakesEveryFormatAndRecordsTheGeometry) {
  const cv::Mat bgr(8, 16, CV_8UC3, cv::Scalar(40, 120, 200));
  cv::Mat i420;
  cv::cvtColor(bgr, i420, cv::COLOR_BGR2YUV_I420);
  Bytes nv12(i420.data, i420.data + 192);
  for (int sample = 0; sample < 64; ++sample) {
    nv12[128 + sample] = i420.data[128 + sample % 2 * 32 + sample / 2];
  }
  const auto planar = [](mlasim::PixelFormat format, void* data) {
    Tensor picture = mlasim::tensor_like({.shape = {8, 16}, .pixels = format});
    picture.storage = make_cpu_external_storage(data, 192);
    return picture.cvu();
  };
  const std::vector<std::pair<Tensor, Floats>> cases{
      {from_cv_mat(bgr), {200, 120, 40}},
      {from_cv_mat(bgr, ImageType::RGB), {40, 120, 200}},
      {from_cv_mat(cv::Mat(8, 16, CV_8UC1, 77), ImageType::GRAY8), {77, 77, 77}},
      {planar(mlasim::PixelFormat::I420, i420.data), {200, 120, 40}},
      {planar(mlasim::PixelFormat::Nv12, nv12.data()), {200, 120, 40}}};
  Graph graph = chain_of({nodes::Preproc(letterbox_to_8x8())});
  for (const auto& [picture, colour] : cases) {
    const Tensor output = graph.run(TensorList{picture}).at(0);
    Floats expected(192, 0.2F);
    for (std::size_t index = 48; index < 144; ++index) {
      expected[index] = colour[index % 3] / 255;
    }
    expect_near(stored<float>(output), expected, 0.01F);
    const auto meta = output.semantic.preprocess.value_or(PreprocessRuntimeMeta{});
    EXPECT_EQ((Ints{meta.original_width, meta.scaled_height, meta.pad_top, meta.pad_bottom}),
              (Ints{16, 4, 2, 2}));
    EXPECT_EQ(meta.affine_m11 * 6 + meta.affine_m12, 8);
  }
}

TEST(Preproc, RefusesWhatItCannotDo) {
  const TensorList picture{from_cv_mat(cv::Mat(8, 16, CV_8UC3, cv::Scalar()))};
  const auto message = [&](auto change) {
    PreprocOptions options = letterbox_to_8x8();
    change(options);
    return thrown_message([&] { through({nodes::Preproc(options)}, picture); });
  };
  EXPECT_CONTAINS(message([](auto& o) { o.input_img_type = "NV12"; }), "misconfig.media_format");
  EXPECT_CONTAINS(message([](auto& o) { o.input_shape = {8, 15, 3}; }), "misconfig.input_capacity");
  EXPECT_CONTAINS(message([](auto& o) { o.scaling_type = "LANCZOS"; }), "LANCZOS");
  EXPECT_CONTAINS(message([](auto& o) { o.batch_size = 0; }), "batch_size");
  EXPECT_CONTAINS(message([](auto& o) { o.tessellate = true; }), "slice_shape");
  EXPECT_CONTAINS(message([](auto& o) { o.output_dtype = "INT8"; }), "q_scale");
}

} // namespace
} // namespace simaai::neat
