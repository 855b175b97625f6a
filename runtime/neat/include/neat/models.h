#pragma once

#include "model/Model.h"
#include "nodes/groups/ModelGroups.h"
#include "nodes/sima/Cast.h"
#include "nodes/sima/ConfiguredNodes.h"
#include "nodes/sima/Dequant.h"
#include "nodes/sima/Preproc.h"
#include "nodes/sima/SimaArgMax.h"
#include "nodes/sima/SimaBoxDecode.h"
#include "nodes/sima/SimaPillarScatter.h"
#include "pipeline/StageRun.h"
