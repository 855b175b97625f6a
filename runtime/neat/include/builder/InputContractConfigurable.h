#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/PayloadType.h"

namespace simaai::neat {

struct InputContract {
  PayloadType payload_type = PayloadType::Auto;
  std::string media_type;
  std::string format;
  std::string dtype;
  std::string layout;
  int width = 0;
  int height = 0;
  int depth = 0;
  std::optional<double> q_scale;
  std::optional<std::int64_t> q_zp;
};

class InputContractConfigurable {
public:
  virtual ~InputContractConfigurable() = default;

  virtual void apply_input_contract(const InputContract& contract, std::string* err) = 0;
};

} // namespace simaai::neat
