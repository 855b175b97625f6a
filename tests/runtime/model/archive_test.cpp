#include <archive.h>
#include <archive_entry.h>
#include <filesystem>
#include <gtest/gtest.h>

#include "runtime/model/planner.h"
#include "runtime/model/statistics.h"
#include "tests/support/test_support.h"

namespace mlasim::testing {
namespace {

struct Entry {
  std::string path;
  std::string bytes = "x";
  unsigned type = AE_IFREG;
  std::int64_t padded_size = -1; ///< Zeros make up the rest.
};

std::string statistics(int cycles) {
  return "0:\n  name: a\n  start_cycle: 0\n  end_cycle: " + std::to_string(cycles) + "\n";
}

class Archive : public ::testing::Test {
protected:
  /// The relay model, followed by `more`.
  std::string write(const std::vector<Entry>& more, bool with_model = true) {
    std::vector<Entry> entries;
    if (with_model) {
      entries = {{"relay_mpk.json", manifest_}, {"relay_stage1_mla.elf", "12345"}};
    }
    entries.insert(entries.end(), more.begin(), more.end());
    std::string path = dir_.file("model" + std::to_string(count_++) + ".tar.gz");
    archive* tar = archive_write_new();
    archive_write_set_format_gnutar(tar);
    archive_write_add_filter_gzip(tar);
    archive_write_set_bytes_per_block(tar, 0);
    archive_write_open_filename(tar, path.c_str());
    for (const Entry& entry : entries) {
      archive_entry* header = archive_entry_new();
      archive_entry_set_pathname(header, entry.path.c_str());
      archive_entry_set_mode(header, entry.type | 0644U);
      archive_entry_set_symlink(header, entry.type == AE_IFLNK ? "relay_mpk.json" : nullptr);
      archive_entry_set_size(header, std::max(entry.padded_size, std::ssize(entry.bytes)));
      archive_write_header(tar, header);
      archive_write_data(tar, entry.bytes.data(), entry.bytes.size());
      archive_entry_free(header);
    }
    archive_write_free(tar);
    return path;
  }

  static std::shared_ptr<const LoadedModel> open(const std::string& path,
                                                 const std::vector<std::string>& cycles = {}) {
    return open_model(
        path, {.overrides = {.mla_cycles = cycles}, .values = false, .archives_only = true});
  }

  static void expect_refusal(const std::string& path, const std::string& error_class,
                             const std::string& cause) {
    try {
      open(path);
      ADD_FAILURE() << "accepted, despite: " << cause;
    } catch (const ModelError& error) {
      EXPECT_CONTAINS(error.what(), "ModelPack: " + error_class + ": " + path);
      EXPECT_CONTAINS(error.what(), cause);
      EXPECT_EQ(error.code(), error_class == "size_limit_exceeded" ? "io.open" : "io.parse");
    }
  }

  const std::string manifest_ = read_whole(source_path("tests/fuzz/seeds/manifest/relay_mpk.json"));
  const std::vector<Entry> statistics_{{"relay_stage1_mla_stats.yaml", statistics(3000)},
                                       {"relay_stage3_mla_stats.yaml", statistics(1000)}};
  TempDir dir_;
  int count_ = 0;
};

TEST_F(Archive, FlattensFoldersAndToleratesOtherFiles) {
  const auto model = open(write({{"./", "", AE_IFDIR},
                                 {"./etc\\relay_mpk.json", "\xEF\xBB\xBF" + manifest_},
                                 {"etc/._relay_mpk.json"},
                                 {"old/relay_stage1_mla.elf", "1"},
                                 {"share/relay_stage1_mla.elf", "1234567"},
                                 {"archived_compile_script.é.py"},
                                 {"metadata.json", R"({"task": "relay", "sizes": [1, 2]})"}},
                                false));
  EXPECT_EQ(model->members.size(), 4U);
  EXPECT_EQ(model->networks.begin()->second.resident_bytes, 7U) << "the later entry wins";
  EXPECT_EQ(model->metadata, (decltype(model->metadata){{"sizes", "[1,2]"}, {"task", "relay"}}));
}

TEST_F(Archive, RefusesPathsThatLeaveIt) {
  for (const char* path :
       {"/etc/a", "../a", "a/../../b", "a\\..\\b", "C:/a", "a\u2215b", "\uFF0E\uFF0E/a"}) {
    expect_refusal(write({{path}}), "path_traversal", "the entry");
  }
  expect_refusal(write({{"a", "", AE_IFLNK}}), "path_traversal", "is a link");
}

TEST_F(Archive, RefusesWhatIsNoModelArchive) {
  expect_refusal(dir_.file("absent.tar.gz"), "invalid_archive", "No such file");
  expect_refusal(dir_.write("a.TAR.GZ", "x"), "unsupported_extension", "lower case");
  expect_refusal(dir_.write("a_mpk.json", manifest_), "unsupported_extension", "mlasim pack");
  expect_refusal(dir_.write("empty.tar.gz", ""), "invalid_archive", "empty");
  expect_refusal(dir_.write("text.tar.gz", "some text"), "invalid_archive", "not gzip");
  expect_refusal(write({}, false), "invalid_archive", "no files");
  expect_refusal(write({{"a", "", AE_IFIFO}}), "invalid_archive", "not a file");
  expect_refusal(write({{"a/b"}, {"./a//b"}}), "invalid_archive", "two entries");
  expect_refusal(write({{"a\xFF"}}), "invalid_archive", "UTF-8");
  expect_refusal(write({{"mpk.json", manifest_}}, false), "invalid_archive", "no compiled stage");
  expect_refusal(write({{"a.elf"}}, false), "schema_error", "no mpk.json");
  expect_refusal(write({{"other_mpk.json", manifest_}}), "schema_error", "two manifests");
  expect_refusal(write({{"a.elf"}, {"mpk.json", "{"}}, false), "schema_error",
                 "mpk.json: bad JSON");
  expect_refusal(write({{"metadata.json", "{"}}), "schema_error", "metadata.json");
}

TEST_F(Archive, RefusesDamageEvenInTheChecksum) {
  std::string bytes = read_whole(write({}));
  expect_refusal(dir_.write("cut.tar.gz", bytes.substr(0, bytes.size() / 2)), "invalid_archive",
                 "cut short");
  bytes[bytes.size() - 6] ^= 1;
  expect_refusal(dir_.write("flipped.tar.gz", bytes), "invalid_archive", "damaged");
}

TEST_F(Archive, HoldsToItsLimits) {
  std::vector<Entry> many;
  many.reserve(2047);
  for (int index = 0; index < 2046; ++index) {
    many.push_back({std::to_string(index) + ".so"});
  }
  EXPECT_EQ(open(write(many))->members.size(), 2048U);
  many.push_back({"one_more"});
  expect_refusal(write(many), "size_limit_exceeded", "over 2048 entries");
  expect_refusal(write({{.path = "a.json", .padded_size = 32 << 20}}), "size_limit_exceeded",
                 "JSON");
}

TEST_F(Archive, RefusesABombFromItsHeader) {
  // The header of a 7 GiB file of zeros, and the first of them.
  dir_.write("zeros", "");
  std::filesystem::resize_file(dir_.file("zeros"), 7ULL << 30U);
  run_command({"sh", "-c", R"(tar -cf - -C "$0" zeros | head -c 100000 | gzip >"$0/bomb.tar.gz")",
               dir_.path()});
  expect_refusal(dir_.file("bomb.tar.gz"), "size_limit_exceeded", "inflates to over");
}

TEST_F(Archive, IsReadAgainWhenItChanges) {
  const std::string path = write(statistics_);
  EXPECT_EQ(open(path)->mla_cycles(), 4000U);
  std::filesystem::rename(write({statistics_[0], {statistics_[1].path, statistics(7)}}), path);
  EXPECT_EQ(open(path)->mla_cycles(), 3007U);
}

TEST_F(Archive, MayBeExtracted) {
  for (const char* folder : {"etc", "share"}) {
    std::filesystem::create_directory(dir_.file(folder));
  }
  dir_.write("etc/relay_mpk.json", manifest_);
  dir_.write("share/relay_stage1_mla.elf", "x");
  for (const Entry& entry : statistics_) {
    dir_.write(entry.path, entry.bytes);
  }
  EXPECT_EQ(open(dir_.path())->mla_cycles(), 4000U);
}

TEST_F(Archive, TakesMeasuredCyclesBeforeStatistics) {
  const std::string path = write(statistics_);
  EXPECT_EQ(open(path)->cycle_source(), CycleSource::Statistics);
  EXPECT_EQ(open(path, {"other=5"})->cycle_source(), CycleSource::Statistics);

  const auto measured = open(path, {"relay=8000", "5"});
  EXPECT_EQ(measured->cycle_source(), CycleSource::Measured);
  EXPECT_EQ(measured->mla_cycles(), 8000U);
  EXPECT_EQ(measured->networks.begin()->second.cycles, 6000U) << "shared out as the statistics are";
  EXPECT_EQ(open(path, {"10,20"})->networks.rbegin()->second.cycles, 20U);
  EXPECT_EQ(unused_overrides({.mla_cycles = {"5", "relay=5", "other=5"}}),
            std::vector<std::string>{"other=5"});

  EXPECT_CONTAINS(thrown_message([&] { open(path, {"1,2,3"}); }), "for its 2 MLA stages");
  for (const char* bad : {"0", "-5", "1.5", "many", "1e30", "645,000"}) {
    EXPECT_CONTAINS(thrown_message([&] { open(path, {bad}); }), "not a whole number");
  }
}

TEST_F(Archive, RunsTheCompiledBatchAsOftenAsNeeded) {
  std::string batched = manifest_;
  const std::string key = R"("desired_batch_size": 1, "actual_batch_size": 1)";
  batched.replace(batched.find(key), key.size(),
                  R"("desired_batch_size": 5, "actual_batch_size": 2)");
  const auto model =
      open(write({{"a.elf"}, {"mpk.json", batched}, statistics_[0], statistics_[1]}, false));
  EXPECT_EQ(model->mla_cycles(), 3 * 3000U + 1000U);
}

TEST_F(Archive, MakesUpNeitherCyclesNorValues) {
  const auto model = open_model(write({statistics_[0]}), {});
  const std::string message = thrown_message([&] { plan_route(*model); });
  for (const char* remedy : {"model0.onnx", "add it to the archive", "--onnx", "--timing-only",
                             "--mla-cycles", "_mla_stats.yaml"}) {
    EXPECT_CONTAINS(message, remedy);
  }
  EXPECT_EQ(plan_route(*model, {.runnable = false}).jobs.size(), 7U);
}

TEST(Statistics, EndAtTheLastCycle) {
  const std::string text =
      read_whole(source_path("tests/fuzz/seeds/statistics/relay_stage1_mla_stats.yaml"));
  EXPECT_EQ(scheduled_cycles(text, "s"), 2999U);
  EXPECT_EQ(scheduled_cycles("\xEF\xBB\xBF\r\n0:\r\n  End_Cycle: 12\r\n", "s"), 12U);
  for (const auto& [bad, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "no layer"},
           {std::string(500'000, '['), "too many values"},
           {"0: 5", "must be a map"},
           {"0: {start_cycle: 5}", "no end_cycle"},
           {"0: {}\n1: {end_cycle: soon}", "line:2"},
           {"0: {end_cycle: 90000000000000}", "is not from 0"}}) {
    const std::string& input = bad;
    EXPECT_CONTAINS(thrown_message([&] { scheduled_cycles(input, "s"); }), cause);
  }
}

} // namespace
} // namespace mlasim::testing
