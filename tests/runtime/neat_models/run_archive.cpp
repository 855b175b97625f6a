// Runs zeros through an archive, and prints how many outputs are as the model's specs say.
#include <iostream>

#include "model/Model.h"

namespace neat = simaai::neat;

int main(int /*argc*/, char** argv) {
  try {
    neat::Model model(argv[1]);
    neat::TensorList inputs;
    for (const neat::TensorSpec& spec : model.input_specs()) {
      neat::Tensor zeros{.dtype = spec.dtypes.at(0), .shape = spec.shape};
      zeros.storage = neat::make_cpu_owned_storage(zeros.dense_bytes_tight());
      inputs.push_back(zeros.cvu());
    }
    const neat::TensorList outputs = model.run(inputs);
    const std::vector<neat::TensorSpec> specs = model.output_specs();
    std::size_t matching = 0;
    for (std::size_t index = 0; index < specs.size(); ++index) {
      matching += specs[index].matches(outputs.at(index)) ? 1 : 0;
    }
    std::cout << matching << " of " << outputs.size() << " outputs match\n";
    return matching == outputs.size() ? 0 : 1;
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
    return 1;
  }
}
