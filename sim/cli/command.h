#pragma once

#include <boost/program_options/option.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/positional_options.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <memory>
#include <string_view>

namespace mlasim {

/// What a command takes. Operands are options that are named by position and left out of --help.
struct CommandLine {
  boost::program_options::options_description options{"Options", 100};
  boost::program_options::options_description operands;
  boost::program_options::positional_options_description positions;
};

/// Adds the next required operand; `name` is as the usage line has it.
void add_operand(CommandLine& line, const char* name, std::string& value);
/// Adds a required -o FILE.
void add_output(CommandLine& line, const char* description, std::string& path);
/// Throws InputError if an output would replace another, or a file that any other word names.
void protect_named_files(const std::vector<boost::program_options::option>& options);

class Command {
public:
  virtual ~Command() = default;

  /// Binds options to the command's own members.
  virtual void declare(CommandLine& line) = 0;
  /// The options as they were typed, before run().
  virtual void given(const std::vector<boost::program_options::option>& /*options*/) {}
  /// Returns the exit status. An InputError gives status 2.
  virtual int run() = 0;
};

struct CommandHelp {
  std::string_view name;
  std::string_view operands; ///< Such as "[OPTIONS] SCENARIO.yaml".
  std::string_view summary;  ///< One line.
  std::string_view example;
};

bool register_command(const CommandHelp& help, std::unique_ptr<Command> (*make)());

/// Initialise a constant with this in the command's own file.
template <typename Kind> bool register_command(const CommandHelp& help) {
  return register_command(help,
                          []() -> std::unique_ptr<Command> { return std::make_unique<Kind>(); });
}

} // namespace mlasim
