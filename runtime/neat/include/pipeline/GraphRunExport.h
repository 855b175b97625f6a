#pragma once

#include "pipeline/RunExport.h"
