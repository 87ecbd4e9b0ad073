// From frames in pinned memory to the network's input. The twin is preprocess.py.
// The last index of each grid is the camera. Names in capitals that are not defined here come from cuda_module.py.
#include <cuda_fp16.h>

#include "shot.cuh"

// A kernel and not a copy, so that one recorded graph serves frames of every size.
extern "C" __global__ void upload(const Shot *pinned_shots, Shot *shots) {
  __shared__ Shot shot;
  if (threadIdx.x < sizeof(Shot) / 4)
    ((int *)&shot)[threadIdx.x] = ((const int *)&pinned_shots[blockIdx.y])[threadIdx.x];
  __syncthreads();
  if (blockIdx.x == 0 && threadIdx.x == 0) shots[blockIdx.y] = shot;
  if (shot.kind == ABSENT) return;
  const uint4 *__restrict__ from = shot.pinned;
  uint4 *__restrict__ to = (uint4 *)shot.pixels;
  const int count = ((shot.height - shot.first_row) * shot.row_bytes + 15) / 16;
#pragma unroll 4
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) to[i] = from[i];
}

__device__ const unsigned char *row_of(const Shot &shot, int y) {
  return shot.pixels + (y - shot.first_row) * shot.row_bytes;
}

template <Kind KIND>
__device__ float light(const Shot &shot, int x, int y) {
  if (KIND == BAYER16) return __ldg(shot.light_table + __ldg((const unsigned short *)row_of(shot, y) + x));
  constexpr int LOW_BITS = KIND == BAYER12_PACKED ? 4 : 2, GROUP = 8 / LOW_BITS;
  const unsigned char *group = row_of(shot, y) + x / GROUP * (GROUP + 1);
  const int sample = (group[x % GROUP] << LOW_BITS) + (group[GROUP] >> (x % GROUP * LOW_BITS)) % (1 << LOW_BITS);
  return __ldg(shot.light_table + ((sample << (8 + shot.packed_shift)) >> 8));
}

// One block to a camera, and a quarter of its warps to each site of the Bayer cell.
extern "C" __global__ void meter(Shot *shots) {
  __shared__ unsigned sums[4];
  Shot &shot = shots[blockIdx.x];
  if (shot.kind < BAYER16) return;
  if (threadIdx.x < 4) sums[threadIdx.x] = 0;
  __syncthreads();
  const auto columns = [&](int site) { return (shot.width - site % 2 - 1) / shot.metered_column_step + 1; };
  const auto rows = [&](int site) {
    return (shot.height - shot.metered_row - site / 2 - 1) / shot.metered_row_step + 1;
  };
  const int threads = blockDim.x / 4, site = threadIdx.x / threads, across = columns(site), cells = across * rows(site);
  unsigned sum = 0;
#pragma unroll 4
  for (int cell = threadIdx.x % threads; cell < cells; cell += threads) {
    const int x = site % 2 + cell % across * shot.metered_column_step;
    const int y = shot.metered_row + site / 2 + cell / across * shot.metered_row_step;
    sum += unsigned(shot.kind == BAYER16          ? light<BAYER16>(shot, x, y)
                    : shot.kind == BAYER12_PACKED ? light<BAYER12_PACKED>(shot, x, y)
                                                  : light<BAYER10_PACKED>(shot, x, y));
  }
  for (int distance = 16; distance; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums[site], sum);
  __syncthreads();
  if (threadIdx.x >= 3) return;
  const auto mean = [&](int site) { return float(sums[site]) / (columns(site) * rows(site)) + 1; };
  const int red = shot.red_site, green = max(red ^ 1, red ^ 2);
  const float balance = mean(green) / mean(threadIdx.x == 0 ? red ^ 3 : threadIdx.x == 1 ? green : red);
  shot.gains[threadIdx.x] = fminf(fmaxf(balance, 1 / MAX_COLOUR_GAIN), MAX_COLOUR_GAIN) *
                            fminf(MIDDLE_GREY / mean(green), MAX_GAIN / FULL_SCALE);
}

__device__ void accumulate(float3 &sum, float3 value, float weight) {
  sum.x += value.x * weight;
  sum.y += value.y * weight;
  sum.z += value.z * weight;
}

__device__ float3 colour(const Shot &shot, int x, int y) {
  const unsigned char *pixel = row_of(shot, y) + 3 * x;
  return make_float3(pixel[0], pixel[1], pixel[2]);
}

// Two neighbouring columns or rows of the frame, and their weights in a sample.
struct Pair {
  int first;
  float weights[2];

  // Bilinear interpolation between the means of two bins covers `binning` pairs. Bins outside the frame are black.
  // Pixels within `border` of the edge repeat their neighbours, as in OpenCV's demosaicing.
  __device__ Pair(float position, int index, int binning, int size, int border, int lowest) : weights{0, 0} {
    const float binned = (position + 0.5f) / binning - 0.5f, bin = floorf(binned);
    const int start = int(bin) * binning + 2 * index;
    first = max(min(start, size - 2 - border), lowest + border);
    for (int i = 0; i < 2; ++i) {
      const bool second_bin = 2 * index + i >= binning;
      if (start + i < 0 || (int(bin) + second_bin + 1) * binning > size) continue;
      const float weight = (second_bin ? binned - bin : 1 - (binned - bin)) / binning;
      if (min(start + i, size - 1 - border) > first)
        weights[1] += weight;
      else
        weights[0] += weight;
    }
  }
};

// Bilinear demosaicing of 2 x 2 pixels, from the 4 x 4 samples around them.
template <Kind KIND>
__device__ void add_raw(float3 &sum, const Shot &shot, Pair columns, Pair rows) {
  float patch[4][4];
  for (int y = 0; y < 4; ++y)
    for (int x = 0; x < 4; ++x) patch[y][x] = light<KIND>(shot, columns.first + x - 1, rows.first + y - 1);
  for (int y = 1; y <= 2; ++y) {
    for (int x = 1; x <= 2; ++x) {
      const bool red_column = (columns.first + x - 1) % 2u == shot.red_site % 2;
      const bool red_row = (rows.first + y - 1) % 2u == shot.red_site / 2, green_site = red_column != red_row;
      const float own = patch[y][x], beside = (patch[y][x - 1] + patch[y][x + 1]) / 2,
                  upright = (patch[y - 1][x] + patch[y + 1][x]) / 2;
      const float corners = (patch[y - 1][x - 1] + patch[y - 1][x + 1] + patch[y + 1][x - 1] + patch[y + 1][x + 1]) / 4;
      const float of_this_row = green_site ? beside : own, of_other_rows = green_site ? upright : corners;
      const float green = green_site ? own : (beside + upright) / 2;
      accumulate(
          sum,
          red_row ? make_float3(of_other_rows, green, of_this_row) : make_float3(of_this_row, green, of_other_rows),
          columns.weights[x - 1] * rows.weights[y - 1]);
    }
  }
}

__device__ float tone(float light, float gain) { return __powf(fminf(light * gain, 1), 1 / GAMMA); }

template <Kind KIND>
__device__ float3 warp(const Shot &shot, int column, int row) {
  const float2 point = shot.to_frame(column, row);
  float3 sum = make_float3(0, 0, 0);
  if (!(fabsf(point.x) < 1e6f && fabsf(point.y) < 1e6f)) return sum;
  constexpr int BORDER = KIND != BGR8;
  for (int down = 0; down < shot.binning; ++down) {
    const Pair rows(point.y, down, shot.binning, shot.height, BORDER, shot.first_row);
    for (int across = 0; across < shot.binning; ++across) {
      const Pair columns(point.x, across, shot.binning, shot.width, BORDER, 0);
      if (KIND != BGR8)
        add_raw<KIND>(sum, shot, columns, rows);
      else
        for (int y = 0; y < 2; ++y)
          for (int x = 0; x < 2; ++x)
            accumulate(sum, colour(shot, columns.first + x, rows.first + y),
                       columns.weights[x] * rows.weights[y] * (1 / 255.f));
    }
  }
  if (KIND == BGR8) return sum;
  return make_float3(tone(sum.x, shot.gains[0]), tone(sum.y, shot.gains[1]), tone(sum.z, shot.gains[2]));
}

// Keys' cubic with a = -0.75, which is OpenCV's INTER_CUBIC.
__device__ float cubic(float distance) {
  const float a = -0.75f, t = fabsf(distance);
  return t <= 1 ? ((a + 2) * t - (a + 3)) * t * t + 1 : ((a * t - 5 * a) * t + 8 * a) * t - 4 * a;
}

__device__ float eight_bit_tone(float value) { return fminf(fmaxf(rintf(value), 0), 255) / 255; }

// The published checkpoints' own pre-processing: cut the top rows off, and resize in 8 bits.
__device__ float3 resize(const Shot &shot, int column, int row) {
  const int height = shot.height - shot.first_row;
  const float x = (column + 0.5f) * shot.width / WIDTH - 0.5f, y = (row + 0.5f) * height / HEIGHT - 0.5f;
  const int left = floorf(x) - 1, top = floorf(y) - 1;
  float3 sum = make_float3(0, 0, 0);
  for (int down = top; down < top + 4; ++down)
    for (int across = left; across < left + 4; ++across)
      accumulate(sum, colour(shot, min(max(across, 0), shot.width - 1), shot.first_row + min(max(down, 0), height - 1)),
                 cubic(x - across) * cubic(y - down));
  return make_float3(eight_bit_tone(sum.x), eight_bit_tone(sum.y), eight_bit_tone(sum.z));
}

// One thread to a pixel of the input, which is BGR from 0 to 1 and has the given strides.
template <typename Tone>
__device__ void develop(const Shot *__restrict__ shots, Tone *images, int image_stride, int channel_stride,
                        int pixel_stride) {
  const Shot &shot = shots[blockIdx.z];
  const int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  float3 value;
  switch (shot.kind) {
    case BGR8: value = warp<BGR8>(shot, column, row); break;
    case NATIVE_BGR8: value = resize(shot, column, row); break;
    case BAYER16: value = warp<BAYER16>(shot, column, row); break;
    case BAYER12_PACKED: value = warp<BAYER12_PACKED>(shot, column, row); break;
    case BAYER10_PACKED: value = warp<BAYER10_PACKED>(shot, column, row); break;
    default: return;
  }
  Tone *pixel = images + blockIdx.z * image_stride + (row * WIDTH + column) * pixel_stride;
  pixel[0] = value.x, pixel[channel_stride] = value.y, pixel[2 * channel_stride] = value.z;
}

extern "C" __global__ void develop_float16(const Shot *shots, __half *images, int image, int channel, int pixel) {
  develop(shots, images, image, channel, pixel);
}

extern "C" __global__ void develop_float32(const Shot *shots, float *images, int image, int channel, int pixel) {
  develop(shots, images, image, channel, pixel);
}
