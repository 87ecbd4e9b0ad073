// What the kernels know of one camera's frame. gpu_shot.py fills it in.
#pragma once

// From the network's input to the frame: a rotation, then the lens of lens.py.
struct Projection {
  float ray_from_pixel[3][3];
  float fx, fy, cx, cy, distortion[8], valid_radius;
  int equidistant;

  // NaN where the lens cannot see.
  __device__ float2 operator()(float column, float row) const {
    float ray[3];
    for (int i = 0; i < 3; ++i)
      ray[i] = ray_from_pixel[i][0] * column + ray_from_pixel[i][1] * row + ray_from_pixel[i][2];
    const float x = ray[0] / ray[2], y = ray[1] / ray[2], r2 = x * x + y * y, *k = distortion;
    if (!(ray[2] > 1e-9f && r2 <= valid_radius * valid_radius)) return make_float2(nanf(""), nanf(""));
    if (equidistant) {
      const float radius = fmaxf(sqrtf(r2), 1e-12f), angle = atanf(radius), a2 = angle * angle;
      const float scale = angle * (1 + a2 * (k[0] + a2 * (k[1] + a2 * (k[2] + a2 * k[3])))) / radius;
      return make_float2(fx * x * scale + cx, fy * y * scale + cy);
    }
    const float scale = (1 + r2 * (k[0] + r2 * (k[1] + r2 * k[4]))) / (1 + r2 * (k[5] + r2 * (k[6] + r2 * k[7])));
    return make_float2(fx * (x * scale + 2 * k[2] * x * y + k[3] * (r2 + 2 * x * x)) + cx,
                       fy * (y * scale + 2 * k[3] * x * y + k[2] * (r2 + 2 * y * y)) + cy);
  }
};

enum Kind { ABSENT, BGR8, NATIVE_BGR8, BAYER16, BAYER12_PACKED, BAYER10_PACKED };

struct Shot {
  const uint4 *pinned;
  unsigned char *pixels;  // the frame's rows from first_row on
  const unsigned short *light_table;
  Kind kind;
  int width, height, first_row, row_bytes, binning;
  int red_site, packed_shift, metered_row, metered_row_step, metered_column_step;
  float gains[3];  // blue, green and red; the meter kernel sets them
  Projection to_frame;
};
static_assert(sizeof(Shot) == SHOT_BYTES, "gpu_shot.py lays out another Shot");
