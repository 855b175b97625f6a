#pragma once

// Comes before Highway's headers. Each target compiles the loops once more, and a processor with
// SSSE3 but not SSE4 is too rare to pay for: it runs the scalar loops.
#define HWY_DISABLED_TARGETS HWY_SSSE3
