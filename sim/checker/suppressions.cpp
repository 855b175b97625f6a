#include "sim/checker/suppressions.h"

#include <algorithm>
#include <fmt/core.h>

#include "runtime/base/files.h"
#include "runtime/base/input_error.h"
#include "runtime/base/text.h"
#include "runtime/base/values.h"

namespace mlasim {
namespace {

constexpr std::uint64_t kMaxFileBytes = 1U << 20U;

std::vector<std::string> known_kinds() {
  return {"stale-read",
          "missing-flush",
          "writeback-clobber",
          "write-in-flight",
          "read-in-flight",
          "free-in-flight",
          "bad-handle",
          "use-after-recycle",
          "use-after-free",
          "double-free",
          "out-of-bounds",
          "out-of-memory",
          "leak",
          "pool-exhausted",
          "loan-limit",
          "deadlock",
          "data-race",
          "clipping",
          "budget",
          "portability",
          "tile-race",
          "bus-error",
          "unused-option",
          "runtime-invariant",
          "zero-copy-fallback",
          "not-modelled",
          "source-behind",
          "source-starved",
          "no-source",
          "backlog",
          "damaged-video",
          "busy-thread",
          "host-clock",
          "time-limit",
          "crash",
          "run-failed",
          "run-timeout",
          "frame-lost",
          "input-order",
          "kernel-warning"};
}

/// True if the pieces between the pattern's stars occur in order. So that `app.c:12` does not
/// silence line 120, a final digit must end a number.
bool occurs_in(std::string_view text, std::string_view pattern) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const std::size_t star = pattern.find('*');
  const std::string_view piece = pattern.substr(0, star);
  for (std::size_t at = text.find(piece); at != std::string_view::npos;
       at = text.find(piece, at + 1)) {
    const std::string_view rest = text.substr(at + piece.size());
    if (star != std::string_view::npos) {
      return occurs_in(rest, pattern.substr(star + 1));
    }
    if (piece.empty() || rest.empty() || !is_digit(piece.back()) || !is_digit(rest.front())) {
      return true;
    }
  }
  return false;
}

} // namespace

std::string parse_finding_kind(std::string_view text) {
  std::string kind = lower_case(trimmed(text));
  const std::vector<std::string> kinds = known_kinds();
  if (kind != "*" && std::ranges::find(kinds, kind) == kinds.end()) {
    const bool means_all = kind == "all" || kind == "warning" || kind == "warnings";
    throw InputError(
        fmt::format("'{:.40}' is not a kind of finding{}", kind,
                    means_all ? "; '*' stands for every kind" : hint_for(kind, kinds)));
  }
  return kind;
}

Suppressions::Rule Suppressions::parse_rule(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || colon + 1 == line.size()) {
    throw InputError("write KIND:PATTERN, such as stale-read:decoder.cpp");
  }
  Rule rule{parse_finding_kind(line.substr(0, colon)), lower_case(trimmed(line.substr(colon + 1)))};
  if (std::ranges::count(rule.pattern, '*') > 16) {
    throw InputError("a pattern may have at most 16 stars");
  }
  return rule;
}

void Suppressions::read(const std::string& path) {
  std::string text = read_text_file(path, kMaxFileBytes);
  if (text.find('\0') != std::string::npos) {
    throw InputError(fmt::format("{}: it holds NUL bytes; save it as UTF-8 text", path));
  }
  if (text.find('\n') == std::string::npos) {
    std::ranges::replace(text, '\r', '\n');
  }
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    const std::string_view rule = trimmed(std::string_view(line).substr(0, line.find(" #")));
    if (rule.empty() || rule.front() == '#') {
      continue;
    }
    try {
      rules_.push_back(parse_rule(rule));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  }
}

bool Suppressions::silences(const ReportedFinding& finding) const {
  std::vector<std::string> texts{lower_case(finding.message)};
  for (const ReportedFinding::Note& note : finding.notes) {
    for (const StackFrame& frame : note.stack) {
      texts.push_back(lower_case(frame.function));
      texts.push_back(lower_case(fmt::format("{}:{}", frame.file, frame.line)));
    }
    if (texts.size() > 1) {
      break; // Code that merely allocated the buffer must not hide a new bug elsewhere.
    }
  }
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return (rule.kind == "*" || rule.kind == finding.kind) &&
           std::ranges::any_of(texts, [&](auto& text) { return occurs_in(text, rule.pattern); });
  });
}

} // namespace mlasim
