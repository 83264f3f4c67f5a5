// What the pooling shaders share. OPERATION is MAX, or SUM for the mean. SOURCE is the type of the
// pixels, which a mean converts to float.
#pragma once
#include "combine.glsl"

#ifndef SOURCE
#define SOURCE T
#define SOURCE4 T4
#endif

uniform float divisor = 1.0;

T finished(T total) {
#if OPERATION == SUM
    return total / divisor;
#else
    return total;
#endif
}
