// What the network gives, as in layout.py, and what is kept of it.
#pragma once

constexpr int STRIPS = ROWS - 1;

struct Prediction {
  float background, lane, start_y, start_x, theta, length, xs[ROWS];
};

struct KeptLanes {
  int count, finite, priors[MAX_LANES];
  float scores[MAX_LANES], xs[MAX_LANES][ROWS];
};
