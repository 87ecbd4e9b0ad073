// ResNet's 7 x 7 convolution, ReLU and max pooling in one pass, so that the network's largest map is never written.
// The twin is the start of ResNet.forward. Images have four channels, and maps have their channels last.
#include "tensor_cores.cuh"

constexpr int CHANNELS = 64, KERNEL = 7, THREADS = 256;
// A block makes 2 x 25 pooled pixels, from 5 x 51 convolved ones: two tiles for each of its warps.
constexpr int POOLED_ROWS = 2, POOLED_COLUMNS = 25, CONV_ROWS = 2 * POOLED_ROWS + 1,
              CONV_COLUMNS = 2 * POOLED_COLUMNS + 1;
// A row of the kernel is widened to eight pixels, which are 32 values in a row, starting at an even pixel.
constexpr int INPUT_ROWS = 2 * CONV_ROWS + KERNEL - 2, INPUT_PAIRS = CONV_COLUMNS + 3;
constexpr int STRIDE = CHANNELS + 8;  // the padding spreads a tile's rows over the banks

struct Weights {
  WeightTile tiles[CHANNELS / 16][KERNEL][2];
  float biases[CHANNELS];
};
static_assert(sizeof(Weights) == WEIGHTS_BYTES, "fused_stem.py lays out other weights");

extern "C" __global__ __launch_bounds__(THREADS, 2) void stem(const uint4 *__restrict__ images, const Weights *weights,
                                                              uint4 *__restrict__ pooled) {
  __shared__ __align__(16) __half memory[THREADS * STRIDE];  // first the input, then the convolved pixels
  const int top = 2 * POOLED_ROWS * blockIdx.y - 1, left = 2 * POOLED_COLUMNS * blockIdx.x - 1;

#pragma unroll
  for (int first = 0; first < INPUT_ROWS * INPUT_PAIRS; first += THREADS) {
    const int i = first + threadIdx.x, y = 2 * top - 3 + i / INPUT_PAIRS, pair = left - 2 + i % INPUT_PAIRS;
    const bool inside = i < INPUT_ROWS * INPUT_PAIRS && y >= 0 && y < HEIGHT && pair >= 0 && pair < WIDTH / 2;
    ((uint4 *)memory)[i] = inside ? images[(blockIdx.z * HEIGHT + y) * (WIDTH / 2) + pair] : uint4{};
  }
  __syncthreads();

  const int first_pixel = threadIdx.x / 32 * 32;
  const __half *windows[2];
  for (int tile = 0; tile < 2; ++tile) {
    const int pixel = min(first_pixel + 16 * tile + own_row(), CONV_ROWS * CONV_COLUMNS - 1);
    windows[tile] = memory + (2 * (pixel / CONV_COLUMNS) * INPUT_PAIRS + pixel % CONV_COLUMNS) * 8 + own_channel();
  }
  Sums sums[2][CHANNELS / 16];
#pragma unroll
  for (int step = 0; step < 2 * KERNEL; ++step) {
    const int offset = step / 2 * INPUT_PAIRS * 8 + step % 2 * 16;
    const uint4 inputs[2] = {load_tile(windows[0] + offset), load_tile(windows[1] + offset)};
    for (int group = 0; group < CHANNELS / 16; ++group) {
      const uint4 weight = weights->tiles[group][step / 2][step % 2].load();
      for (int tile = 0; tile < 2; ++tile) sums[tile][group].add_product(inputs[tile], weight);
    }
  }
  __syncthreads();
  for (int tile = 0; tile < 2; ++tile)
    for (int group = 0; group < CHANNELS / 16; ++group)
      sums[tile][group].store_relu(weights->biases + 16 * group,
                                   memory + (first_pixel + 16 * tile) * STRIDE + 16 * group, STRIDE);
  __syncthreads();

  constexpr int OCTETS = CHANNELS / 8;
  for (int i = threadIdx.x; i < POOLED_ROWS * POOLED_COLUMNS * OCTETS; i += THREADS) {
    const int row = i / OCTETS / POOLED_COLUMNS, column = i / OCTETS % POOLED_COLUMNS;
    uint4 highest = {};
    for (int y = 2 * row; y < 2 * row + 3; ++y) {
      for (int x = 2 * column; x < 2 * column + 3; ++x) {
        if (top + y < 0 || left + x < 0) continue;
        const uint4 values = ((const uint4 *)(memory + (y * CONV_COLUMNS + x) * STRIDE))[i % OCTETS];
        for (int k = 0; k < 4; ++k)
          ((__half2 *)&highest)[k] = __hmax2_nan(((__half2 *)&highest)[k], ((const __half2 *)&values)[k]);
      }
    }
    const int y = blockIdx.z * (HEIGHT / 4) + POOLED_ROWS * blockIdx.y + row, x = POOLED_COLUMNS * blockIdx.x + column;
    pooled[(y * (WIDTH / 4) + x) * OCTETS + i % OCTETS] = highest;
  }
}
