#include "sim/workloads/scenario/scenario_file.h"

#include <algorithm>
#include <fmt/core.h>

#include "models/platform/platform.h"
#include "runtime/base/files.h"
#include "runtime/base/text.h"
#include "runtime/base/values.h"
#include "sim/workloads/scenario/scenario_keys.h"

namespace mlasim {
namespace {

bool has_key(const std::vector<std::string>& keys, std::string_view key) {
  return std::ranges::find(keys, key) != keys.end();
}

/// The rest of `key` after "NAME." or "*.", if that is a key of an entry of `section`.
std::optional<std::string_view> key_within(std::string_view section, const std::string& name,
                                           std::string_view key) {
  for (const std::string& selector : {lower_case(name), std::string("*")}) {
    const std::string prefix = fmt::format("{}.{}.", section, selector);
    if (!key.starts_with(prefix)) {
      continue;
    }
    // A kernel checks its own keys.
    const std::string_view rest = key.substr(prefix.size());
    if (has_key(entry_keys(section), rest) ||
        (section == "streams" && rest.starts_with("kernel.") && split(rest, '.').size() == 2)) {
      return rest;
    }
  }
  return std::nullopt;
}

/// The value gets no line, which is how its Field knows that the command line gave it.
void assign(YamlNode& map, std::string_view key, const std::string& value) {
  YamlNode* node = &map;
  for (const std::string& word : split(key, '.')) {
    if (node->kind == YamlNode::Kind::List && !node->children.empty()) {
      node = &node->children.front(); // The first step of a cascade.
    }
    if (node->kind != YamlNode::Kind::Map) {
      *node = {.kind = YamlNode::Kind::Map, .key = node->key, .line = node->line};
    }
    const YamlNode* known = node->find(word);
    node = known != nullptr
               ? &node->children[known - node->children.data()]
               : &node->children.emplace_back(YamlNode{.key = word, .line = node->line});
  }
  *node = {.kind = YamlNode::Kind::Scalar, .key = node->key, .text = value};
}

} // namespace

ScenarioFile::ScenarioFile(std::filesystem::path path, const std::vector<Setting>& settings)
    : path_(std::move(path)),
      root_(parse_yaml(read_text_file(path_, kMaxScenarioBytes), path_.string())) {
  check_keys(root());
  for (const Setting& setting : settings) {
    apply(setting);
  }
  check_keys(root());
}

void ScenarioFile::apply(const Setting& setting) {
  if (has_key(top_keys(), setting.key)) {
    assign(root_, setting.key, setting.value);
    return;
  }
  if (is_platform_key(setting.key)) {
    platform_settings_.push_back(setting);
    return;
  }
  bool used = false;
  for (YamlNode& section : root_.children) {
    const std::string name = lower_case(section.key);
    for (YamlNode& entry : section.children) {
      const auto rest = name == "set" ? std::nullopt : key_within(name, entry.key, setting.key);
      if (rest) {
        assign(entry, *rest, setting.value);
        used = true;
      }
    }
  }
  if (used) {
    return;
  }
  // A key that lacks its leading parts is nearer to its full path than its letters say.
  const std::vector<std::string> keys = settable_keys();
  const auto whole = std::ranges::find_if(
      keys, [&](const std::string& key) { return key.ends_with("." + setting.key); });
  throw InputError(path_.string() + ": " +
                   unknown_name("key", setting.key,
                                whole != keys.end() ? std::vector{*whole} : keys,
                                "give a key of the file by its path, such as streams.NAME.fps, or "
                                "a key that `mlasim config` lists"));
}

std::vector<std::string> ScenarioFile::settable_keys() const {
  std::vector<std::string> keys = top_keys();
  for (const char* name : {"streams", "models"}) {
    const YamlNode* section = root_.find(name);
    for (std::size_t index = 0; section != nullptr && index < section->children.size(); ++index) {
      for (const std::string& key : entry_keys(name)) {
        keys.push_back(fmt::format("{}.{}.{}", name, section->children[index].key, key));
      }
    }
  }
  std::ranges::move(platform_keys(), std::back_inserter(keys));
  return keys;
}

} // namespace mlasim
