#include "update.h"

kernel void axpy(float a, global const float* x, global float* y, global const int* steps) {
    for (int w = 0; w < WPT; w++) {
        const int i = get_global_id(0) * WPT + w;
        y[i] = UPDATED(i);
    }
}

kernel void copy(int count, global const float* y, global float* z) {
    const int i = get_global_id(0);
    if (i < count) z[i] = y[i];
}

kernel void reference(float a, global const float* x, global float* y, global const int* steps, global float* z) {
    const int i = get_global_id(0);
    y[i] = UPDATED(i);
    z[i] = y[i];
}
