#include <algorithm>
#include <map>
#include <protozero/pbf_reader.hpp>
#include <set>

#include "tests/sim/scenario/scenario_fixture.h"

namespace mlasim::testing {
namespace {

/// A message's fields by the numbers of perfetto_trace.proto.
struct Message {
  explicit Message(const std::string& bytes) {
    for (protozero::pbf_reader reader(bytes); reader.next();) {
      const unsigned tag = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        texts[tag] = reader.get_string();
      } else {
        const bool fixed = reader.wire_type() == protozero::pbf_wire_type::fixed64;
        numbers[tag] = fixed ? reader.get_fixed64() : reader.get_uint64();
      }
    }
  }
  std::map<unsigned, std::uint64_t> numbers;
  std::map<unsigned, std::string> texts;
};

using Perfetto = ScenarioFixture;

TEST_F(Perfetto, HasBalancedTracksCountersAndAFlowPerFrame) {
  options_.files.perfetto = folder_.file("run.pftrace");
  const Report report = run("  cam: {model: net, count: 2, fps: 1000, run: {preset: realtime}}\n",
                            {"duration=200ms"});
  const std::string bytes = read_whole(options_.files.perfetto);

  std::map<std::uint64_t, std::string> tracks;
  std::set<std::uint64_t> counters;
  std::multimap<std::uint64_t, Message> events;
  for (protozero::pbf_reader trace(bytes); trace.next(1);) {
    const Message packet(trace.get_string());
    ASSERT_NE(packet.numbers.at(10), 0); // Perfetto drops events that have no sequence.
    if (packet.texts.contains(60)) {
      const Message track(packet.texts.at(60));
      tracks[track.numbers.at(1)] = track.texts.at(2);
      counters.insert(track.texts.contains(8) ? track.numbers.at(1) : 0);
    } else {
      const auto event = events.emplace(packet.numbers.at(8), packet.texts.at(11));
      ASSERT_TRUE(tracks.contains(event->second.numbers.at(11)));
    }
  }

  std::map<std::string, int> depth;
  std::map<std::string, std::uint64_t> peaks;
  std::map<std::uint64_t, std::string> flows;
  std::map<std::string, std::uint64_t> fates;
  for (const auto& [time, event] : events) {
    const std::uint64_t type = event.numbers.at(9);
    const std::string& track = tracks.at(event.numbers.at(11));
    ASSERT_EQ(type == 4, counters.contains(event.numbers.at(11)));
    if (type == 1 || type == 2) {
      ASSERT_EQ(depth[track] += type == 1 ? 1 : -1, type == 1 ? 1 : 0) << track << " at " << time;
    } else if (type == 4) {
      peaks[track] = std::max(peaks[track], event.numbers.at(30));
    }
    if (event.numbers.contains(47)) {
      flows[event.numbers.at(47)] += track + ';';
    } else if (event.numbers.contains(48) && event.texts.at(23) == "delivered") {
      EXPECT_CONTAINS(flows[event.numbers.at(48)], "source;");
      EXPECT_CONTAINS(flows[event.numbers.at(48)], "MLA;");
    }
    fates[event.numbers.contains(48) ? event.texts.at(23) : ""] += 1;
  }
  EXPECT_EQ(fates["delivered"], report.frames);
  EXPECT_EQ(fates["dropped"], report.dropped);
  EXPECT_GT(report.dropped, 0);
  for (const LevelFigures& pool : report.pools) {
    EXPECT_EQ(peaks.at(pool.name), pool.peak);
  }
  EXPECT_EQ(depth.at("cam.1 consumer 1"), 0);
}

TEST_F(Perfetto, AFullDiskIsAnError) {
  options_.files.perfetto = "/dev/full";
  EXPECT_CONTAINS(thrown_message([&] { run("  cam: {model: net, fps: max}\n"); }), "No space left");
}

} // namespace
} // namespace mlasim::testing
