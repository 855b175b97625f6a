#include "fixtures.h"

#include <condition_variable>

namespace graph_tests {
namespace {

using Clock = std::chrono::steady_clock;

/// Forty try_push calls 3 ms apart, with no reader. Returns how many were accepted.
int flood(Run& run) {
  int accepted = 0;
  for (int number = 0; number < 40; ++number) {
    accepted += run.try_push(picture(number)) ? 1 : 0;
    std::this_thread::sleep_for(3ms);
  }
  return accepted;
}

TEST(Queues, HoldNineteenFramesAsNeatDoes) {
  struct Case {
    OverflowPolicy policy;
    int accepted;
    std::uint64_t dropped;
    Numbers delivered;
  };
  for (const Case& expected :
       {Case{OverflowPolicy::Block, 19, 0, from_to(0, 18)},
        Case{OverflowPolicy::DropIncoming, 19, 21, from_to(0, 18)},
        Case{OverflowPolicy::KeepLatest, 40, 21, from_to(36, 39, from_to(0, 14))}}) {
    RunOptions options{.overflow_policy = expected.policy};
    options.on_input_drop = [](const InputDropInfo&) {
      ADD_FAILURE() << "not called for overflow";
    };
    auto run = passthrough().build(picture(99), options);
    auto scope = run.start_measurement();
    EXPECT_EQ(flood(run), expected.accepted);
    EXPECT_EQ(drain(run), expected.delivered);
    EXPECT_EQ(scope.stop().counters.inputs_dropped, expected.dropped);
  }
}

TEST(Queues, APresetReplacesOnlyDefaults) {
  const auto delivered = [](const RunOptions& options, const OutputOptions& output = {}) {
    auto run = passthrough({}, output).build(pixels(0), options);
    flood(run);
    return drain(run);
  };
  EXPECT_EQ(delivered({RunPreset::Realtime}), from_to(38, 39, from_to(0, 14)));
  EXPECT_EQ(delivered({RunPreset::Realtime, 3}), from_to(37, 39, from_to(0, 14)));
  EXPECT_EQ(delivered({RunPreset::Reliable}), from_to(0, 22));
  EXPECT_EQ(delivered({}, OutputOptions::Latest()), Numbers{39});
  EXPECT_EQ(delivered({}, OutputOptions::EveryFrame(0)), from_to(0, 39));
  auto queued = graph_of({nodes::Input(), nodes::Queue(), nodes::Output()}).build(pixels(0));
  EXPECT_EQ(flood(queued), 40);
}

TEST(Queues, AQueueNodeIsAlsoFullWithTenMebibytesOrASecond) {
  const auto taken = [](int side, std::chrono::milliseconds gap) {
    const TensorList frame = pixels(0, side, side);
    auto run = graph_of({nodes::Input(), nodes::Queue(), nodes::Output()}).build(frame);
    int frames = 0;
    for (; run.try_push(frame); ++frames) {
      std::this_thread::sleep_for(gap);
    }
    return frames;
  };
  EXPECT_EQ(taken(8, 1ms), 19 + 200);
  EXPECT_EQ(taken(1000, 1ms), 19 + 4);
  EXPECT_EQ(taken(8, 100ms), 19 + 11);
}

TEST(Queues, PushWaitsUnderEveryPolicy) {
  auto run = passthrough().build(pixels(0), {.overflow_policy = OverflowPolicy::KeepLatest});
  const auto start = Clock::now();
  std::jthread reader([&] {
    std::this_thread::sleep_for(1s);
    run.pull();
  });
  for (int number = 0; number < 20; ++number) {
    EXPECT_LT(Clock::now() - start, 1s);
    run.push(picture(number));
  }
  EXPECT_GT(Clock::now() - start, 1s);
  reader.join();
  EXPECT_EQ(drain(run), from_to(1, 19));
}

TEST(Pulls, TellTimeOutFromClosed) {
  auto run = passthrough().build(pixels(0));
  Sample out;
  PullError error;
  const auto start = Clock::now();
  EXPECT_EQ(run.pull(120, out, &error), PullStatus::Timeout);
  EXPECT_NEAR((Clock::now() - start) / 1.0ms, 120, 1);
  EXPECT_EQ(error.code, "runtime.pull");
  EXPECT_TRUE(run.pull_tensors(0).empty());
  EXPECT_TRUE(run.pull_samples(0).empty());
  EXPECT_EQ(run.pull("other", 0, out, &error), PullStatus::Error);

  run.push(picture(1));
  run.close_input();
  EXPECT_FALSE(run.push(picture(2)));
  EXPECT_EQ(run.pull(0, out), PullStatus::Ok);
  EXPECT_EQ(run.pull(-1, out), PullStatus::Closed);
  EXPECT_CONTAINS(thrown_message([&] { run.run(picture(3)); }), "[runtime.pull]");
  run.close();
  EXPECT_FALSE(run);
  EXPECT_FALSE(run.pull());
  EXPECT_CONTAINS(thrown_message([&] { run.push(picture(4)); }), "[runtime.pull]");
}

TEST(Pulls, StopFromAnotherThreadWakesEveryWaiter) {
  auto full = passthrough().build(pixels(0));
  auto idle = passthrough().build(pixels(0));
  flood(full);
  std::jthread pusher([&] { EXPECT_FALSE(full.push(picture(0))); });
  std::jthread puller([&] { EXPECT_FALSE(idle.pull()); });
  std::this_thread::sleep_for(1s);
  full.stop();
  idle.stop();
  EXPECT_FALSE(full.running());
  EXPECT_EQ(drain(full), from_to(0, 3));
}

TEST(Pushes, EveryFormArrivesAsACopyWithItsIdentity) {
  auto run =
      graph_of({nodes::Input("input", {.format = "RGB", .fps_n = 50}), nodes::Output()}).build();
  cv::Mat mat(4, 8, CV_8UC3, cv::Scalar::all(5));
  Sample tagged = picture(7);
  tagged.stream_id = "cam";
  tagged.attributes["zone"] = "gate";
  run.push(std::vector{mat});
  mat = cv::Scalar::all(0);
  run.try_push("input", picture(6).tensors);
  run.push(make_bundle_sample({tagged, picture(8)}));

  const Sample all = run.pull_samples();
  ASSERT_EQ(all.size(), 4U);
  for (int index = 0; index < 4; ++index) {
    EXPECT_EQ(first_byte(all[index]), 5 + index);
    EXPECT_EQ(all[index].input_seq, index);
  }
  EXPECT_EQ(all[0].tensors.at(0).image_format(), ImageType::RGB);
  EXPECT_EQ(all[1].duration_ns, 20'000'000);
  EXPECT_EQ(all[2].stream_id + all[2].attributes.at("zone"), "camgate");

  EXPECT_TRUE(run.push_holder(all[3].tensors.at(0).storage->holder));
  EXPECT_EQ(first_byte(run.pull_samples()), 8);
  EXPECT_EQ(code_of([&] { run.push_holder(std::make_shared<int>()); }), "build.plugin_missing");
  EXPECT_THROW(run.push(std::vector{cv::Mat{}}), std::runtime_error);
}

TEST(Pushes, AMisfitEndsTheRunAndIsNamedAtThePull) {
  for (const auto& [misfit, cause] :
       {std::pair{pixels(0, 17, 1), "input width 17"}, {pixels(0, 16, 5), "max_input_bytes"}}) {
    auto run =
        passthrough({.max_width = 16}).build(pixels(0), {.advanced = {.max_input_bytes = 200}});
    EXPECT_TRUE(run.push(misfit));
    EXPECT_FALSE(run.push(pixels(1)));
    EXPECT_CONTAINS(thrown_message([&] { run.pull(); }), cause);
    EXPECT_CONTAINS(run.last_error(), cause);
  }
}

TEST(Pushes, AFirstMisfitIsRefusedByAGraphThatWaitsForItsSize) {
  auto run = graph_of({nodes::Input("in", {.max_width = 16}), nodes::VideoConvert(),
                       nodes::CapsRaw("GRAY8"), nodes::Output("out")})
                 .build();
  EXPECT_FALSE(run.push(pixels(0, 17, 1)));
  EXPECT_EQ(code_of([&] { run.pull(); }), "misconfig.input_shape");
}

TEST(Pushes, ATensorThatContradictsItselfIsRefused) {
  const auto bytes = [](const Numbers& shape, bool is_picture) {
    Tensor tensor = Tensor::from_vector(std::vector<std::uint8_t>(48), shape, TensorMemory::CPU);
    if (is_picture) {
      tensor.semantic.image = ImageSpec{ImageSpec::PixelFormat::RGB};
    }
    return tensor;
  };
  Tensor signed_picture = bytes({4, 4, 3}, true);
  signed_picture.dtype = TensorDType::Int8;
  Tensor lower_half = bytes({4, 4, 3}, true);
  lower_half.shape[0] = 2;
  lower_half.byte_offset = 24;
  Tensor flat = bytes({48}, false);
  flat.layout = TensorLayout::HWC;
  Tensor transposed = bytes({4, 4, 3}, true);
  transposed.strides_bytes = {3, 12, 1};
  Tensor every_other_column = bytes({4, 4, 3}, true);
  every_other_column.shape[1] = 2;
  every_other_column.strides_bytes = {12, 6, 1};
  for (const auto& [tensor, cause] : {std::pair{signed_picture, "not UInt8"},
                                      {transposed, "gaps"},
                                      {every_other_column, "gaps"},
                                      {bytes({1, 4, 4, 3}, true), "batch axis"},
                                      {bytes({3, 4, 4}, true), "last axis"},
                                      {lower_half, "does not begin its storage"},
                                      {flat, "number of axes"}}) {
    const TensorList flawed{tensor};
    EXPECT_THROW(passthrough().build(flawed), std::invalid_argument) << cause;
    auto run = graph_of({nodes::Input("in"), nodes::Output("out")}).build();
    EXPECT_FALSE(run.push(flawed));
    EXPECT_CONTAINS(run.last_error(), cause);
  }
}

TEST(Pushes, AnInputWithOneBoundHasRoomForItsFirstPictureGrownToThat) {
  auto run = passthrough({.max_width = 16}).build(pixels(0), {.preset = RunPreset::Realtime});
  EXPECT_EQ(run.run(pixels(1, 8, 8)).size(), 1U);
  EXPECT_TRUE(run.push(pixels(2, 8, 9)));
  EXPECT_CONTAINS(thrown_message([&] { run.pull(); }), "max_input_bytes, 192 by default");
}

TEST(Pushes, AJunctionPassesAFrameOverItsInputsLimitsWithAWarning) {
  Graph app;
  app.connect(graph_of({nodes::Input("in", {.max_width = 4})}), graphs::Branch("fork", {"a", "b"}));
  auto run = app.build();
  EXPECT_CONTAINS(findings_of([&] { run.push(pixels(1)); }), "input width 8 exceeds");
  EXPECT_TRUE(run.pull("a", 100));
}

TEST(Pushes, SeveralTensorsPassThroughANamedGraphOnlyAsASample) {
  const Tensor row = Tensor::from_vector(std::vector{1.0F}, {1}, TensorMemory::CPU);
  auto run = graph_of({nodes::Input("in"), nodes::Output("out")}).build();
  EXPECT_CONTAINS(thrown_message([&] { run.push(TensorList{row, row}); }), "as one Sample");
  EXPECT_TRUE(run.push(sample_from_tensors({row, row})));
  EXPECT_EQ(run.pull_tensors(100).size(), 2U);
}

TEST(Pushes, TheFirstPictureOfANewSizeIsLostAndReported) {
  int lost_width = 0;
  RunOptions options;
  options.on_input_drop = [&](const InputDropInfo& lost) { lost_width = lost.width; };
  auto run = passthrough().build(pixels(0), options);
  EXPECT_CONTAINS(findings_of([&] { run.push(pixels(1, 6)); }), "frame-lost: a picture of 6x4");
  EXPECT_EQ(lost_width, 6);
  run.push(pixels(2, 6));
  EXPECT_EQ(drain(run), Numbers{2});
}

TEST(Pushes, AnExceptionFromTheDropCallbackEndsOnlyTheRun) {
  RunOptions options;
  options.on_input_drop = [](const InputDropInfo&) { throw std::logic_error("the log is full"); };
  auto run = passthrough().build(pixels(0), options);
  EXPECT_CONTAINS(findings_of([&] { EXPECT_TRUE(run.push(pixels(1, 6))); }), "frame-lost");
  EXPECT_FALSE(run.push(pixels(2, 6)));
  EXPECT_CONTAINS(run.last_error(), "the log is full");
  EXPECT_CONTAINS(thrown_message([&] { run.pull(); }), "the log is full");
}

TEST(Queues, AQueueWithOptionsKeepsItsLatestFramesAndIsALaterName) {
  std::shared_ptr<Node> queue;
  EXPECT_CONTAINS(findings_of([&] {
                    queue = nodes::Queue({2, OverflowPolicy::KeepLatest});
                  }),
                  "portability: QueueOptions");
  auto run = graph_of({nodes::Input(), queue, nodes::Output()}).build(pixels(0));
  EXPECT_EQ(flood(run), 40);
  EXPECT_EQ(drain(run), from_to(38, 39, from_to(0, 3)));
}

TEST(Pushes, AHoldersDeleterMayWakeAThreadOfTheProgram) {
  std::mutex mutex;
  std::condition_variable returned;
  bool is_free = false;
  std::array<std::uint8_t, 96> pixels{};
  auto run = graphs::Branch("in", {"a", "b"}).build();
  std::jthread waiter([&] {
    std::unique_lock lock(mutex);
    EXPECT_EQ(returned.wait_for(lock, 1h), std::cv_status::no_timeout);
    EXPECT_TRUE(is_free);
  });
  Sample sample = picture(0);
  sample.tensors[0].storage =
      make_cpu_external_storage(pixels.data(), pixels.size(), {pixels.data(), [&](void*) {
                                                                 const std::scoped_lock lock(mutex);
                                                                 is_free = true;
                                                                 returned.notify_one();
                                                               }});
  run.push(std::exchange(sample, {}));
  std::this_thread::sleep_for(1ms);
  EXPECT_FALSE(is_free);
  run.close();
}

TEST(Measurement, ReportsItsOwnWindowInSimulatedTime) {
  auto run = passthrough().build(pixels(0), {RunPreset::Realtime});
  run.run(picture(0));
  auto scope =
      run.start_measurement({.include_power = true, .title = "paced", .logical_batch_size = 2});
  for (int number = 0; number < 10; ++number) {
    run.push(picture(number, number < 5 ? 8 : 16));
    std::this_thread::sleep_for(number == 9 ? 190ms : 90ms);
    run.pull();
  }
  run.close();
  const MeasureReport report = scope.stop();
  EXPECT_EQ(report.counters.inputs_enqueued, 10U);
  EXPECT_EQ(report.input.renegotiations, 1U);
  EXPECT_NEAR(report.throughput_inferences_per_s, 20, 0.1);
  EXPECT_NEAR(report.end_to_end.avg_ms, 100, 1);
  EXPECT_NEAR(report.end_to_end.p90_ms, 90, 1);
  EXPECT_NEAR(report.end_to_end.p95_ms, 190, 1);
  EXPECT_EQ(report.frame_gap.count, 9U);
  EXPECT_CONTAINS(report.to_text(), "power is not modelled");
  std::this_thread::sleep_for(1s);
  EXPECT_EQ(scope.stop().elapsed_s, report.elapsed_s);
}

} // namespace
} // namespace graph_tests
