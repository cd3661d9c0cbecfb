// Takes the kinds of argument that only OpenCL has, with a struct and bfloat16.

typedef struct {
    char flag;
    float4 scales;
    int offsets[2];
} job;

kernel void shift(read_only image2d_t source, sampler_t sampler, write_only image2d_t target, job given,
                  global ushort* rounded, ulong width) {
    const int x = get_global_id(0), y = get_global_id(1);
    const float4 pixel = read_imagef(source, sampler, (int2)(x + 1, y));
    const float value = pixel.x * given.scales.w + given.offsets[1] + given.flag;
    write_imagef(target, (int2)(x, y), (float4)(value + (WRONG == 1 && x == 3)));
    rounded[y * width + x] = as_uint(x + (WRONG == 2 ? 2.0f : 1.0f)) >> 16;
}
