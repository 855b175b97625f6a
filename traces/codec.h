#pragma once

#include <string>
#include <string_view>

#include "traces/records.h"

namespace mlasim::trace {

/// Appends the record's bytes.
void encode(const Record& record, std::string& bytes);

/// Throws an InputError with the cause, unless `bytes` are exactly one well-formed record.
void decode(std::string_view bytes, Record& record);

/// The thread of an encoded Step, without decoding the rest; kNoThread for another record.
ThreadId thread_of(std::string_view bytes);

void append_varint(std::uint64_t value, std::string& bytes);

/// Takes a LEB128 number off the front of `bytes`; false if they end inside it or it is too long.
bool take_varint(std::string_view& bytes, std::uint64_t& value);

} // namespace mlasim::trace
