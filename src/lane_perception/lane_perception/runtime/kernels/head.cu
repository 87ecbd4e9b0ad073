// CLRNet's whole head. The twins are network/head.py and network/roi_gather.py.
//
// Priors never meet, so a block takes four of them through all three stages, and nothing leaves its shared memory
// but their last predictions. Features are half precision with their channels last; geometry is float32.
#include "lanes.cuh"
#include "tensor_cores.cuh"

constexpr int STAGES = 3, CHANNELS = 64, ALONG = 48, SAMPLES = 36, TAPS = 9, OUTPUTS = 4 + ROWS;
constexpr int COARSE_HEIGHT = HEIGHT / 32, COARSE_WIDTH = WIDTH / 32, PLACES = COARSE_HEIGHT * COARSE_WIDTH;
constexpr int PLACE_TILES = (PLACES + 15) / 16;

// Twelve warps: each has a third of the samples, and a group of 16 outputs.
constexpr int BLOCK_PRIORS = 4, THREADS = 384, THIRDS = 3, THIRD = SAMPLES / THIRDS, GROUPS = CHANNELS / 16;

constexpr int SHARES = 4;  // threads to an output of a float32 layer

template <int COUNT>
struct Linear {
  float weights[CHANNELS / SHARES][COUNT][SHARES], biases[COUNT];
};

template <int COUNT>
struct Mlp {
  Linear<CHANNELS> first, second;
  Linear<COUNT> last;
};

struct Affine {
  float gains[PRIORS], biases[PRIORS];
};

struct Weights {
  WeightTile along[STAGES][ALONG / 16][CHANNELS / 16 * TAPS];
  WeightTile merge[STAGES][GROUPS][STAGES * ALONG / 16 * TAPS];  // earlier stages use the start of each group
  WeightTile gather[THIRDS][GROUPS][CHANNELS / 16 * THIRD];
  WeightTile keys_and_values[2 * GROUPS][CHANNELS / 16];
  float along_biases[STAGES][ALONG], merge_biases[STAGES][CHANNELS], gather_biases[CHANNELS];
  float key_and_value_biases[2 * CHANNELS], norm_gains[CHANNELS], norm_biases[CHANNELS];
  Affine query, context;
  Mlp<2> score;
  Mlp<OUTPUTS> shape;
  float anchors[PRIORS][3], prior_xs[PRIORS][SAMPLES], sample_ys[SAMPLES], sampled_rows[SAMPLES], row_ys[ROWS];
};
static_assert(sizeof(Weights) == WEIGHTS_BYTES, "fused_head.py lays out other weights");

struct Pyramid {
  const __half *coarse, *middle, *fine;

  // Eight channels of a pixel.
  __device__ uint4 at(int image, int stage, int x, int y, int octet) const {
    const __half *level = stage == 0 ? coarse : stage == 1 ? middle : fine;
    const int pixel = ((image * COARSE_HEIGHT << stage) + y) * (COARSE_WIDTH << stage) + x;
    return __ldg((const uint4 *)(level + pixel * CHANNELS) + octet);
  }
};

struct Attended {
  WeightTile keys[PLACE_TILES][CHANNELS / 16], values[GROUPS][PLACE_TILES];
};

// What all priors attend to. A block takes 16 places of one stage of one image, and a warp 16 outputs.
extern "C" __global__ void keys_and_values(Pyramid pyramid, const Weights *weights, Attended *all) {
  __shared__ __align__(16) __half features[16][CHANNELS + 8];
  const int stage = blockIdx.y, image = blockIdx.z, group = threadIdx.x / 32;
  if (threadIdx.x < 16 * CHANNELS / 8) {
    const int row = threadIdx.x / 8, octet = threadIdx.x % 8, place = min(16 * blockIdx.x + row, PLACES - 1);
    ((uint4 *)features[row])[octet] =
        pyramid.at(image, stage, place % COARSE_WIDTH << stage, place / COARSE_WIDTH << stage, octet);
  }
  __syncthreads();
  Sums sums;
  for (int chunk = 0; chunk < CHANNELS / 16; ++chunk)
    sums.add_product(load_tile(&features[own_row()][16 * chunk + own_channel()]),
                     weights->keys_and_values[group][chunk].load());
  Attended &attended = all[image * STAGES + stage];
  for (int i = 0; i < 8; ++i) {
    const int place = Sums::row(i / 2), channel = Sums::output(i / 2) + i % 2;
    const float2 pair = sums.biased(i / 2, weights->key_and_value_biases + 16 * group);
    const float value = i % 2 ? pair.y : pair.x;
    if (group < GROUPS)
      attended.keys[blockIdx.x][group].at(place, channel) = relu(value);
    else
      attended.values[group - GROUPS][blockIdx.x].at(channel, place) = value;
  }
}

// Features along the block's priors, a row for each sample of each prior, between the zeros that convolutions pad with.
// The eight spare channels spread a tile's rows over the banks.
template <int COUNT>
struct Strip {
  static constexpr int STRIDE = COUNT + 8, PADDING = TAPS / 2 * BLOCK_PRIORS;
  __align__(16) __half padded[SAMPLES * BLOCK_PRIORS + 2 * PADDING][STRIDE];

  __device__ __half *at(int sample, int prior = 0) { return padded[PADDING + sample * BLOCK_PRIORS + prior]; }

  __device__ void clear_padding() {
    for (int i = threadIdx.x; i < PADDING * STRIDE / 8; i += THREADS)
      ((uint4 *)padded)[i] = ((uint4 *)at(SAMPLES))[i] = uint4{};
  }
};

// One value for each of the block's priors.
struct __align__(16) Four {
  float of[BLOCK_PRIORS];
};

struct Memory {
  Strip<CHANNELS> pooled;  // and then the merged features
  Strip<STAGES * ALONG> along;
  __align__(16) __half query[BLOCK_PRIORS][CHANNELS + 8], attention[BLOCK_PRIORS][16 * PLACE_TILES + 8];
  Four partial[THREADS], roi[CHANNELS], shape[OUTPUTS], logits[2], anchors[3], xs[SAMPLES];
};
static_assert(sizeof(Memory) <= SHARED_BYTES, "fused_head.py asks for too little shared memory");

__device__ int own_third() { return threadIdx.x / 32 / GROUPS; }
__device__ int own_group() { return threadIdx.x / 32 % GROUPS; }

// Bilinear samples along each prior, top first; zero outside the map.
__device__ void pool(Memory &memory, const Weights &weights, Pyramid pyramid, int stage) {
  const int width = COARSE_WIDTH << stage, height = COARSE_HEIGHT << stage;
#pragma unroll
  for (int first = 0; first < SAMPLES * BLOCK_PRIORS * 8; first += THREADS) {
    const int i = first + threadIdx.x, octet = i % 8, prior = i / 8 % BLOCK_PRIORS, sample = i / 8 / BLOCK_PRIORS;
    const float x = fminf(fmaxf(memory.xs[SAMPLES - 1 - sample].of[prior], -1), 2) * (width - 1);
    const float y = weights.sample_ys[sample] * (height - 1);
    float2 sums[4] = {};
    for (int corner = 0; corner < 4; ++corner) {
      const int column = int(floorf(x)) + corner % 2, row = int(floorf(y)) + corner / 2;
      const bool inside = column >= 0 && column < width && row >= 0 && row < height;
      const uint4 values = inside ? pyramid.at(blockIdx.y, stage, column, row, octet) : uint4{};
      const float weight = (1 - fabsf(x - column)) * (1 - fabsf(y - row));
      for (int k = 0; k < 4; ++k) {
        const float2 pair = __half22float2(((const __half2 *)&values)[k]);
        sums[k].x += weight * pair.x, sums[k].y += weight * pair.y;
      }
    }
    uint4 packed;
    for (int k = 0; k < 4; ++k) ((__half2 *)&packed)[k] = __float22half2_rn(sums[k]);
    ((uint4 *)memory.pooled.at(sample, prior))[octet] = packed;
  }
}

// The warp's weights for 16 channels. They are fetched well ahead of their use, since a fetch takes as long as the use.
template <int LENGTH>
struct Taps {
  uint4 of[LENGTH];

  __device__ explicit Taps(const WeightTile *tiles) {
    for (int tap = 0; tap < LENGTH; ++tap) of[tap] = tiles[tap].load();
  }
};

// Slides the taps down the samples from `start`, for TILES tiles of rows and `chunks` times 16 channels.
template <int STRIDE, int LENGTH, int TILES>
__device__ void slide(Sums (&sums)[TILES], const __half *start, int chunks, const WeightTile *tiles,
                      Taps<LENGTH> next) {
  const __half *own = start + own_row() * STRIDE + own_channel();
#pragma unroll 1
  for (int chunk = 0; chunk < chunks; ++chunk) {
    const Taps<LENGTH> taps = next;
    if (chunk + 1 < chunks) next = Taps<LENGTH>(tiles + (chunk + 1) * LENGTH);
    // A tile is four samples, so the same activations serve tap 0 of one tile and tap 4 of the tile before.
#pragma unroll
    for (int sample = 0; sample < LENGTH + 4 * (TILES - 1); ++sample) {
      const uint4 activations = load_tile(own + sample * BLOCK_PRIORS * STRIDE + 16 * chunk);
#pragma unroll
      for (int tile = 0; tile < TILES; ++tile)
        if (sample >= 4 * tile && sample - 4 * tile < LENGTH)
          sums[tile].add_product(activations, taps.of[sample - 4 * tile]);
    }
  }
}

// A 9 x 1 convolution and its ReLU, into `outputs` channels of `out` from `first_output` on. It waits for its input.
template <typename In, typename Out, int STEPS>
__device__ void convolve(In &in, int inputs, const WeightTile (*groups)[STEPS], const float *biases, Out &out,
                         int first_output, int outputs) {
  const WeightTile *tiles = groups[min(own_group(), outputs / 16 - 1)];
  const Taps<TAPS> first(tiles);
  __syncthreads();
  if (16 * own_group() >= outputs) return;
  Sums sums[THIRD / 4];
  slide<In::STRIDE>(sums, in.at(own_third() * THIRD - TAPS / 2), inputs / 16, tiles, first);
  for (int tile = 0; tile < THIRD / 4; ++tile)
    sums[tile].store_relu(biases + 16 * own_group(),
                          out.at(own_third() * THIRD + 4 * tile) + first_output + 16 * own_group(), Out::STRIDE);
}

// Of a tile whose first rows are the block's priors.
__device__ void store_priors(const Sums &sums, Four *outputs) {
  for (int pair = 0; pair < 4; pair += 2) {
    const int prior = Sums::row(pair), output = Sums::output(pair);
    if (prior < BLOCK_PRIORS)
      outputs[output].of[prior] = sums.pairs[pair].x, outputs[output + 1].of[prior] = sums.pairs[pair].y;
  }
}

__device__ float warp_sum(float value) {
  for (int distance = 16; distance; distance /= 2) value += __shfl_xor_sync(~0u, value, distance);
  return value;
}

// All samples of a prior become one vector: a linear layer, layer norm and ReLU. Also makes the attention's query.
__device__ void gather(Memory &memory, const Weights &weights) {
  const WeightTile *tiles = weights.gather[own_third()][own_group()];
  const Taps<THIRD> first(tiles);
  __syncthreads();
  Sums sums[1];
  slide<Strip<CHANNELS>::STRIDE>(sums, memory.pooled.at(own_third() * THIRD), CHANNELS / 16, tiles, first);
  store_priors(sums[0], memory.partial + own_third() * CHANNELS + 16 * own_group());
  __syncthreads();
  if (const int prior = threadIdx.x / 32; prior < BLOCK_PRIORS) {
    float values[2];
    for (int i = 0; i < 2; ++i) {
      const int channel = threadIdx.x % 32 + 32 * i;
      values[i] = weights.gather_biases[channel];
      for (int third = 0; third < THIRDS; ++third) values[i] += memory.partial[third * CHANNELS + channel].of[prior];
    }
    const float mean = warp_sum(values[0] + values[1]) / CHANNELS;
    values[0] -= mean, values[1] -= mean;
    const float scale = rsqrtf(warp_sum(values[0] * values[0] + values[1] * values[1]) / CHANNELS + 1e-5f);
    for (int i = 0; i < 2; ++i) {
      const int channel = threadIdx.x % 32 + 32 * i, index = blockIdx.x * BLOCK_PRIORS + prior;
      const float roi = memory.roi[channel].of[prior] =
          relu(values[i] * scale * weights.norm_gains[channel] + weights.norm_biases[channel]);
      memory.query[prior][channel] = relu(roi * weights.query.gains[index] + weights.query.biases[index]);
    }
  }
}

// Each prior's query weighs the places, and their values are added to its vector. Eight warps do the products.
__device__ void attend(Memory &memory, const Weights &weights, const Attended &attended) {
  constexpr int WARPS = 8, SHARE = PLACE_TILES * GROUPS / WARPS;
  const int warp = threadIdx.x / 32, own_prior = own_row() % BLOCK_PRIORS;
  const Taps<SHARE> keys(attended.keys[warp % WARPS * 2]),
      values(attended.values[own_group()] + own_third() % 2 * SHARE);
  __syncthreads();
  for (int tile = 0; tile < 2 && warp < WARPS; ++tile) {
    Sums sums;
    for (int chunk = 0; chunk < CHANNELS / 16; ++chunk)
      sums.add_product(load_tile(&memory.query[own_prior][16 * chunk + own_channel()]),
                       keys.of[tile * CHANNELS / 16 + chunk]);
    store_priors(sums, memory.partial + 16 * (2 * warp + tile));
  }
  __syncthreads();
  if (warp < BLOCK_PRIORS) {
    float scores[PLACE_TILES / 2], highest = -INFINITY, total = 0;
    for (int i = 0, place = threadIdx.x % 32; i < PLACE_TILES / 2; ++i, place += 32)
      highest =
          fmaxf(highest, scores[i] = place < PLACES ? memory.partial[place].of[warp] * rsqrtf(CHANNELS) : -INFINITY);
    for (int distance = 16; distance; distance /= 2) highest = fmaxf(highest, __shfl_xor_sync(~0u, highest, distance));
    for (float &score : scores) total += score = __expf(score - highest);
    const float scale = 1 / warp_sum(total);
    for (int i = 0; i < PLACE_TILES / 2; ++i) memory.attention[warp][threadIdx.x % 32 + 32 * i] = scores[i] * scale;
  }
  __syncthreads();
  if (warp < WARPS) {
    Sums sums;
    for (int step = 0; step < SHARE; ++step)
      sums.add_product(load_tile(&memory.attention[own_prior][16 * (own_third() * SHARE + step) + own_channel()]),
                       values.of[step]);
    store_priors(sums, memory.partial + 16 * warp);
  }
  __syncthreads();
  if (const int channel = threadIdx.x / BLOCK_PRIORS, prior = threadIdx.x % BLOCK_PRIORS; channel < CHANNELS) {
    const int index = blockIdx.x * BLOCK_PRIORS + prior;
    const float context = memory.partial[channel].of[prior] + memory.partial[CHANNELS + channel].of[prior];
    memory.roi[channel].of[prior] += context * weights.context.gains[index] + weights.context.biases[index];
  }
}

// The thread's share of a float32 linear layer, fetched ahead like Taps: every SHARES-th input of one output.
template <int COUNT>
struct Share {
  float weights[CHANNELS / SHARES], bias;

  __device__ explicit Share(const Linear<COUNT> &linear) : bias(linear.biases[output()]) {
    for (int i = 0; i < CHANNELS / SHARES; ++i) weights[i] = linear.weights[i][output()][threadIdx.x % SHARES];
  }

  __device__ static int output() { return min(int(threadIdx.x) / SHARES, COUNT - 1); }

  // It waits for its input.
  __device__ void apply(const Four *in, Four *out, bool with_relu) const {
    __syncthreads();
    Four sums = {};
    for (int i = 0; i < CHANNELS / SHARES; ++i) {
      const Four values = in[i * SHARES + threadIdx.x % SHARES];
      for (int prior = 0; prior < BLOCK_PRIORS; ++prior) sums.of[prior] += weights[i] * values.of[prior];
    }
    for (float &sum : sums.of) {
      sum += __shfl_xor_sync(~0u, sum, 1);
      sum += __shfl_xor_sync(~0u, sum, 2) + bias;
      if (with_relu) sum = relu(sum);
    }
    if (threadIdx.x == SHARES * output()) out[output()] = sums;
  }
};

template <int COUNT>
__device__ void predict(Memory &memory, const Mlp<COUNT> &mlp, Four *out) {
  const Share<CHANNELS> first(mlp.first), second(mlp.second);
  const Share<COUNT> last(mlp.last);
  first.apply(memory.roi, memory.partial, true);
  second.apply(memory.partial, memory.partial + CHANNELS, true);
  last.apply(memory.partial + CHANNELS, out, false);
}

__device__ float line_x(const Memory &memory, const Weights &weights, int prior, int row) {
  const float start_y = memory.anchors[0].of[prior], start_x = memory.anchors[1].of[prior],
              theta = memory.anchors[2].of[prior];
  const float slope = float(HEIGHT) / (WIDTH - 1) / tanf(theta * 3.14159265358979f + 1e-5f);
  return start_x + (1 - weights.row_ys[row] - start_y) * slope;
}

extern "C" __global__ __launch_bounds__(THREADS,
                                        1) void refine(Pyramid pyramid, const Weights *__restrict__ all_weights,
                                                       const Attended *__restrict__ attended, Prediction *predictions) {
  extern __shared__ uint4 shared[];
  Memory &memory = *(Memory *)shared;
  const Weights &weights = *all_weights;
  const int item = threadIdx.x / BLOCK_PRIORS, prior = threadIdx.x % BLOCK_PRIORS,
            index = blockIdx.x * BLOCK_PRIORS + prior;

  memory.pooled.clear_padding();
  memory.along.clear_padding();
  if (item < 3) memory.anchors[item].of[prior] = weights.anchors[index][item];
  if (item < SAMPLES) memory.xs[item].of[prior] = weights.prior_xs[index][item];
  __syncthreads();

#pragma unroll 1
  for (int stage = 0; stage < STAGES; ++stage) {
    pool(memory, weights, pyramid, stage);
    convolve(memory.pooled, CHANNELS, weights.along[stage], weights.along_biases[stage], memory.along, stage * ALONG,
             ALONG);
    convolve(memory.along, (stage + 1) * ALONG, weights.merge[stage], weights.merge_biases[stage], memory.pooled, 0,
             CHANNELS);
    gather(memory, weights);
    attend(memory, weights, attended[blockIdx.y * STAGES + stage]);
    if (stage == STAGES - 1) predict(memory, weights.score, memory.logits);
    predict(memory, weights.shape, memory.shape);
    __syncthreads();
    if (item < 3) memory.anchors[item].of[prior] += memory.shape[item].of[prior];
    __syncthreads();
    if (item < SAMPLES) memory.xs[item].of[prior] = line_x(memory, weights, prior, int(weights.sampled_rows[item]));
    __syncthreads();
  }

  Prediction &lane = predictions[blockIdx.y * PRIORS + index];
  if (item < ROWS) lane.xs[item] = line_x(memory, weights, prior, item) + memory.shape[4 + item].of[prior];
  if (item == ROWS) {
    lane.background = memory.logits[0].of[prior], lane.lane = memory.logits[1].of[prior];
    lane.start_y = memory.anchors[0].of[prior], lane.start_x = memory.anchors[1].of[prior];
    lane.theta = memory.anchors[2].of[prior], lane.length = memory.shape[3].of[prior];
  }
}
