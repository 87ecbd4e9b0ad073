// Kept lanes, in the pixels of the frame that they came from: one block to an image, one warp to a lane.
// The twin is pixels.py.
#include "lanes.cuh"
#include "shot.cuh"

struct FoundLane {
  int finite, length;
  float score, bottom_column;
  float2 points[ROWS];
};

extern "C" __global__ void lane_pixels(const KeptLanes *kept_lanes, const Shot *shots, FoundLane *pinned) {
  __shared__ float2 all_points[MAX_LANES][ROWS];
  const KeptLanes &kept = kept_lanes[blockIdx.x];
  const Shot &shot = shots[blockIdx.x];
  FoundLane &found = pinned[blockIdx.x * MAX_LANES + threadIdx.y];
  float2 *points = all_points[threadIdx.y];

  int length = 0;
  for (int first = 0; first < ROWS && threadIdx.y < kept.count; first += 32) {
    const int row = min(first + int(threadIdx.x), STRIPS);
    const float2 point =
        shot.to_frame(kept.xs[threadIdx.y][row] * (WIDTH - 1), float(HEIGHT * (STRIPS - row)) / STRIPS);
    const bool inside = first + threadIdx.x < ROWS && point.x >= 0 && point.x < shot.width && point.y >= 0 &&
                        point.y <= shot.height + 0.5f;
    const unsigned insiders = __ballot_sync(~0u, inside);
    if (inside) points[length + __popc(insiders & ((1u << threadIdx.x) - 1))] = point;
    length += __popc(insiders);
  }
  __syncwarp();
  for (int i = threadIdx.x; i < length; i += 32) found.points[i] = points[i];
  if (threadIdx.x) return;
  found.finite = kept.finite, found.length = length;
  if (length == 0) return;
  const float2 near = points[0], far = points[length / 2];
  found.score = kept.scores[threadIdx.y];
  found.bottom_column = near.x + (shot.height - near.y) * (near.x - far.x) / fmaxf(near.y - far.y, 1e-6f);
}
