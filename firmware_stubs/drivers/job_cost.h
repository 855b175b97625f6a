#pragma once

#include <vector>

#include "firmware_stubs/tiled/tiled_plan.h"
#include "models/platform.h"
#include "models/task.h"

namespace mlasim {

/// What each job of a program asks of its unit.
struct JobCost {
  Demand demand;
  bool measured = false;        ///< A board's figure, in place of the model's.
  bool fetches_picture = false; ///< Each frame's own size decides the fetch.
  std::vector<Finding> findings;
};

/// `calibration` may be null. Throws InputError if the program cannot be priced.
JobCost price_job(const JobProgram& program, const StageTime* calibration,
                  const Platform& platform);

/// One A65 core's time and traffic, `work.fixed` aside.
Demand price_cpu_work(const CpuWork& work, Duration driver_work, const Platform::A65& a65);

CvuResources cvu_resources(const Platform& platform);

} // namespace mlasim
