// Products of 16 x 16 tiles by one warp, in half precision with float32 sums. They need sm_80 or later.
#pragma once
#include <cuda_fp16.h>

// Unlike fmaxf, this keeps NaN, so that an overflow is seen in the predictions.
__device__ float relu(float value) { return value < 0 ? 0 : value; }

// Each thread names where its part of a tile of activations begins: this row, and this channel.
__device__ int own_row() { return threadIdx.x % 16; }
__device__ int own_channel() { return threadIdx.x % 32 / 16 * 8; }

// `own` is in shared memory, on a multiple of 16 bytes.
__device__ uint4 load_tile(const __half *own) {
  uint4 tile;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(tile.x), "=r"(tile.y), "=r"(tile.z), "=r"(tile.w)
               : "r"(unsigned(__cvta_generic_to_shared(own))));
  return tile;
}

// 16 outputs by 16 inputs, stored by `weight_tiles` in tensor_cores.py so that each thread's part is one load.
struct WeightTile {
  uint4 parts[32];

  __device__ uint4 load() const { return __ldg(parts + threadIdx.x % 32); }

  __device__ __half &at(int output, int input) {
    return ((__half *)&parts[output % 8 * 4 + input % 8 / 2])[output / 8 * 4 + input / 8 * 2 + input % 2];
  }
};

// 16 rows by 16 outputs. A thread holds four pairs of neighbouring outputs.
struct Sums {
  float2 pairs[4] = {};

  __device__ static int row(int pair) { return threadIdx.x % 32 / 4 + pair % 2 * 8; }
  __device__ static int output(int pair) { return threadIdx.x % 4 * 2 + pair / 2 * 8; }

  __device__ void add_product(uint4 activations, uint4 weights) {
    add_half(pairs[0], pairs[1], activations, weights.x, weights.y);
    add_half(pairs[2], pairs[3], activations, weights.z, weights.w);
  }

  __device__ float2 biased(int pair, const float *biases) const {
    const float2 bias = __ldg((const float2 *)(biases + output(pair)));
    return make_float2(pairs[pair].x + bias.x, pairs[pair].y + bias.y);
  }

  __device__ void store_relu(const float *biases, __half *out, int row_stride) const {
    for (int pair = 0; pair < 4; ++pair) {
      const float2 value = biased(pair, biases);
      *(__half2 *)(out + row(pair) * row_stride + output(pair)) = __floats2half2_rn(relu(value.x), relu(value.y));
    }
  }

  __device__ static void add_half(float2 &upper, float2 &lower, uint4 a, unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(upper.x), "+f"(upper.y), "+f"(lower.x), "+f"(lower.y)
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
  }
};
