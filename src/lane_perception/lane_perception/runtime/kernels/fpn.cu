// The feature pyramid. The twin is network/fpn.py. Maps are half precision with their channels last.
#include "tensor_cores.cuh"

constexpr int LEVELS = 3, CHANNELS = 64, GROUPS = CHANNELS / 16, OCTETS = CHANNELS / 8, COARSE_INPUTS = 512;
constexpr int COARSE_HEIGHT = HEIGHT / 32, COARSE_WIDTH = WIDTH / 32;

// Levels run from the coarsest, and each has half the inputs of the one before.
struct Weights {
  WeightTile lateral[LEVELS][GROUPS][COARSE_INPUTS / 16], smooth[LEVELS][GROUPS][CHANNELS / 16][9];
  float lateral_biases[LEVELS][CHANNELS], smooth_biases[LEVELS][CHANNELS];
};
static_assert(sizeof(Weights) == WEIGHTS_BYTES, "fused_fpn.py lays out other weights");

// A 1 x 1 convolution, plus the coarser level. A block takes 16 of the batch's pixels, and a warp 16 outputs.
template <int LEVEL>
__device__ void merge(const uint4 *features, const Weights &weights, const __half2 *coarser, __half2 *merged,
                      int batch) {
  constexpr int INPUTS = COARSE_INPUTS >> LEVEL, LEVEL_WIDTH = COARSE_WIDTH << LEVEL, THREADS = 32 * GROUPS;
  __shared__ __align__(16) __half inputs[16][INPUTS + 8];
  const int pixels = batch * (COARSE_HEIGHT << LEVEL) * LEVEL_WIDTH, first = 16 * blockIdx.x, group = threadIdx.x / 32;
  uint4 tiles[INPUTS / 16];
  for (int step = 0; step < INPUTS / 16; ++step) tiles[step] = weights.lateral[LEVEL][group][step].load();
#pragma unroll
  for (int turn = 0; turn < 2 * INPUTS / THREADS; ++turn) {
    const int i = turn * THREADS + threadIdx.x, row = i / (INPUTS / 8), octet = i % (INPUTS / 8);
    ((uint4 *)inputs[row])[octet] = __ldg(features + min(first + row, pixels - 1) * (INPUTS / 8) + octet);
  }
  __syncthreads();
  Sums sums;
#pragma unroll
  for (int step = 0; step < INPUTS / 16; ++step)
    sums.add_product(load_tile(&inputs[own_row()][16 * step + own_channel()]), tiles[step]);
  for (int pair = 0; pair < 4; ++pair) {
    const int pixel = first + Sums::row(pair), output = 16 * group + Sums::output(pair);
    if (pixel >= pixels) continue;
    const int above = pixel / LEVEL_WIDTH / 2 * (LEVEL_WIDTH / 2) + pixel % LEVEL_WIDTH / 2;
    const float2 own = sums.biased(pair, weights.lateral_biases[LEVEL] + 16 * group);
    const float2 added = LEVEL ? __half22float2(__ldg(coarser + (above * CHANNELS + output) / 2)) : float2{};
    merged[(pixel * CHANNELS + output) / 2] = __floats2half2_rn(own.x + added.x, own.y + added.y);
  }
}

extern "C" __global__ void lateral(const uint4 *features, const Weights *weights, const __half2 *coarser,
                                   __half2 *merged, int batch, int level) {
  if (level == 0) merge<0>(features, *weights, coarser, merged, batch);
  if (level == 1) merge<1>(features, *weights, coarser, merged, batch);
  if (level == 2) merge<2>(features, *weights, coarser, merged, batch);
}

// The 3 x 3 convolutions of all levels. A block takes 5 x 25 pixels, of which the levels have 2, 8 and 32 patches.
// Each of its eight warps takes half of those pixels, and 16 outputs.
extern "C" __global__ __launch_bounds__(256) void smooth(const uint4 *coarse, const uint4 *middle, const uint4 *fine,
                                                         const Weights *weights, __half2 *coarse_out,
                                                         __half2 *middle_out, __half2 *fine_out) {
  constexpr int PATCH_ROWS = COARSE_HEIGHT / 2, PATCH_COLUMNS = COARSE_WIDTH, PIXELS = PATCH_ROWS * PATCH_COLUMNS,
                TILES = 4;
  constexpr int PITCH = PATCH_COLUMNS + 2, READ = (PATCH_ROWS + 2) * PITCH;
  __shared__ __align__(16) __half inputs[READ][CHANNELS + 8];
  const int level = (blockIdx.x >= 2) + (blockIdx.x >= 10), patch = blockIdx.x - (level == 0 ? 0 : level == 1 ? 2 : 10);
  const int height = COARSE_HEIGHT << level, width = COARSE_WIDTH << level, image = blockIdx.y;
  const int top = (patch >> level) * PATCH_ROWS, left = patch % (1 << level) * PATCH_COLUMNS;
  const uint4 *in = level == 0 ? coarse : level == 1 ? middle : fine;
  __half2 *out = level == 0 ? coarse_out : level == 1 ? middle_out : fine_out;

#pragma unroll
  for (int first = 0; first < READ * OCTETS; first += 256) {
    const int i = min(first + int(threadIdx.x), READ * OCTETS - 1), y = top - 1 + i / OCTETS / PITCH,
              x = left - 1 + i / OCTETS % PITCH;
    const bool inside = y >= 0 && y < height && x >= 0 && x < width;
    const uint4 values = inside ? __ldg(in + ((image * height + y) * width + x) * OCTETS + i % OCTETS) : uint4{};
    if (first + threadIdx.x == i) ((uint4 *)inputs[i / OCTETS])[i % OCTETS] = values;
  }
  __syncthreads();

  const int group = threadIdx.x / 32 % GROUPS, first_pixel = threadIdx.x / 32 / GROUPS * 16 * TILES;
  Sums sums[TILES];
#pragma unroll
  for (int step = 0; step < CHANNELS / 16 * 9; ++step) {
    const int chunk = step / 9, tap = step % 9;
    const uint4 weight = weights->smooth[level][group][chunk][tap].load();
    for (int tile = 0; tile < TILES; ++tile) {
      const int pixel = min(first_pixel + 16 * tile + own_row(), PIXELS - 1);
      const int read = (pixel / PATCH_COLUMNS + tap / 3) * PITCH + pixel % PATCH_COLUMNS + tap % 3;
      sums[tile].add_product(load_tile(&inputs[read][16 * chunk + own_channel()]), weight);
    }
  }
  for (int tile = 0; tile < TILES; ++tile) {
    for (int pair = 0; pair < 4; ++pair) {
      const int pixel = first_pixel + 16 * tile + Sums::row(pair);
      const int y = image * height + top + pixel / PATCH_COLUMNS, x = left + pixel % PATCH_COLUMNS;
      const float2 value = sums[tile].biased(pair, weights->smooth_biases[level] + 16 * group);
      if (pixel < PIXELS)
        out[((y * width + x) * CHANNELS + 16 * group + Sums::output(pair)) / 2] = __float22half2_rn(value);
    }
  }
}
