// Plain kernels that the hub's are checked against. Each has one thread for each number.

// Adds up the channels of each sample, each delayed as a trial's dispersion measure has it.
__global__ void dedispersion_reference(const unsigned char* input, float* output, const float* delays, int channels,
                                       int row, float measure_step) {
    const int sample = blockIdx.x * blockDim.x + threadIdx.x;
    const int trial = blockIdx.y * blockDim.y + threadIdx.y;
    const float measure = trial * measure_step;
    int sum = 0;
    for (int channel = 0; channel < channels; channel++) {
        sum += input[channel * row + sample + int(measure * delays[channel])];
    }
    output[trial * gridDim.x * blockDim.x + sample] = sum;
}

// One step of heat flow on a square. `result` gets all but a border, into which the edge's error has not yet spread.
// `rates` are those along x, along y and to the air, and the length of the step.
__global__ void hotspot_step(const float* power, const float* before, float* after, float* result, int border,
                             float4 rates) {
    const float air = 80;
    const int side = gridDim.x * blockDim.x;
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    const int from_edge = min(min(x, y), side - 1 - max(x, y));
    if (from_edge == 0) return;

    const int cell = y * side + x;
    const float own = before[cell];
    float flow = power[cell] + rates.z * (air - own);
    flow += rates.x * (before[cell - 1] + before[cell + 1] - 2 * own);
    flow += rates.y * (before[cell - side] + before[cell + side] - 2 * own);
    after[cell] = own + rates.w * flow;
    if (from_edge >= border) result[(y - border) * (side - 2 * border) + x - border] = after[cell];
}
