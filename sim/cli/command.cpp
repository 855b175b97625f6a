#include "sim/cli/command.h"

#include <filesystem>

#include "runtime/support/input_error.h"

namespace mlasim {

void add_operand(CommandLine& line, const char* name, std::string& value) {
  line.operands.add_options()(name, boost::program_options::value(&value)->required());
  line.positions.add(name, 1);
}

void add_output(CommandLine& line, const char* description, std::string& path) {
  line.options.add_options()("output,o",
                             boost::program_options::value(&path)->required()->value_name("FILE"),
                             description);
}

void refuse_to_overwrite(const std::string& input, const std::string& output) {
  std::error_code missing;
  if (std::filesystem::equivalent(input, output, missing)) {
    throw InputError(output + " is an input too, and would be overwritten");
  }
}

} // namespace mlasim
