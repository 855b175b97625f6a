#pragma once

#include "graphs/Fragments.h"
#include "neat/models.h"
