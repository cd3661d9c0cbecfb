#pragma once

struct Job {
    char flag;
    const float* x;
    int offsets[3];
    float2 pair;
};
