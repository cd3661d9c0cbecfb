kernel void fill(float value, global const float* noise, global float* y) {
    const int i = get_global_id(0);
    y[i] = value + noise[i] / 1000;
}
