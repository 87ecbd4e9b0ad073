// Lane NMS and decoding: one block to an image, and a team of four threads to a prior. The twin is lane_nms.py.
#include "lanes.cuh"

constexpr int HEADER = 5;
constexpr int TEAM = 4;

template <typename Value>
__device__ Value team_sum(Value value) {
  const unsigned team = 0xfu << (threadIdx.x % 32 / TEAM * TEAM);
  value += __shfl_xor_sync(team, value, 1);
  return value + __shfl_xor_sync(team, value, 2);
}

// Products are rounded on their own, as in the twin: a fused multiply-add could tip a row index.
__device__ float in_rows(float fraction) { return __fmul_rn(fraction, STRIPS); }

__device__ int first_row(const Prediction &lane) { return int(in_rows(lane.start_y) + 0.5); }

__device__ int last_row(const Prediction &lane) {
  const double length = in_rows(lane.length);
  return int(first_row(lane) + length - 0.5 - (length < 1));
}

// The authors compare the values that precede row 0 in memory when a lane starts below the image.
__device__ float compared(const Prediction &lane, int row) {
  if (row >= 0) return __fmul_rn(lane.xs[row], WIDTH - 1);
  if (row == -1) return in_rows(lane.length);
  if (row == -2) return __fmul_rn(lane.start_x, WIDTH - 1);
  return (&lane.background)[HEADER + row];
}

__device__ bool overlap(const Prediction &one, const Prediction &other, float distance_px) {
  const int first = max(first_row(one), first_row(other));
  const int last = min(min(last_row(one), last_row(other)), STRIPS);
  if (last < first) return false;
  if (first < -HEADER) return true;
  float sum = 0;
#pragma unroll 4
  for (int row = first + threadIdx.x % TEAM; row <= last; row += TEAM)
    sum += fabsf(compared(one, row) - compared(other, row));
  return team_sum(sum) < distance_px * (last - first + 1);
}

__device__ float decoded_x(const Prediction &lane, int row) {
  const int start = min(max(__float2int_rn(in_rows(lane.start_y)), 0), STRIPS);
  const long long end = start + (long long)__float2int_rn(in_rows(lane.length));
  bool present = row < (end < 0 ? ROWS + end : end) && lane.xs[row] >= 0;
  for (int below = row; below < start; ++below) present &= lane.xs[below] >= 0 && lane.xs[below] <= 1;
  return present ? lane.xs[row] : nanf("");
}

extern "C" __global__ __launch_bounds__(TEAM *PRIORS) void lane_nms(const Prediction *__restrict__ predictions,
                                                                    float min_score, float distance_px, int max_lanes,
                                                                    KeptLanes *results) {
  __shared__ float margins[PRIORS];
  __shared__ int best[MAX_LANES];  // rank * PRIORS + prior
  const Prediction *lanes = predictions + blockIdx.x * PRIORS;
  KeptLanes &kept = results[blockIdx.x];
  const int prior = threadIdx.x / TEAM, member = threadIdx.x % TEAM;

  // This also brings the predictions into the cache.
  constexpr int QUADS = PRIORS * sizeof(Prediction) / sizeof(float4);
  bool own_finite = true;
#pragma unroll
  for (int first = 0; first < QUADS; first += TEAM * PRIORS) {
    const float4 values = reinterpret_cast<const float4 *>(lanes)[min(first + int(threadIdx.x), QUADS - 1)];
    own_finite &= isfinite(values.x) & isfinite(values.y) & isfinite(values.z) & isfinite(values.w);
  }
  const float margin = margins[prior] = lanes[prior].lane - lanes[prior].background;
  if (threadIdx.x < MAX_LANES) best[threadIdx.x] = INT_MAX;
  const bool finite = __syncthreads_and(own_finite);

  const float score = 1 / (1 + expf(-margin));
  bool candidate = finite && score >= min_score;
  int rank = 0;
  if (candidate) {
    for (int other = member; other < PRIORS; other += TEAM) rank += margins[other] > margin;
    rank = team_sum(rank);
  }

  int count = 0;
  for (; count < max_lanes; ++count) {
    if (candidate && member == 0) atomicMin(&best[count], rank * PRIORS + prior);
    if (!__syncthreads_or(candidate)) break;
    const int winner = best[count] % PRIORS;
    if (prior == winner) kept.priors[count] = prior, kept.scores[count] = score;
    candidate = candidate && prior != winner && !overlap(lanes[prior], lanes[winner], distance_px);
  }
  const int place = threadIdx.x / ROWS, row = threadIdx.x % ROWS;
  if (place < count) kept.xs[place][row] = decoded_x(lanes[best[place] % PRIORS], row);
  if (threadIdx.x == 0) kept.count = count, kept.finite = finite;
}
