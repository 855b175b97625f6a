#pragma once

#include "nodes/sima/ConfiguredNodes.h"
