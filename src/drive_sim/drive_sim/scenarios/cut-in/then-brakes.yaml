format_version: 1
description: In town, a car cuts in close and then brakes almost to a stop.
map: {road: urban, lanes: 2, speed_limit_mps: 13.9, curviness: 0.4}
start: {speed_mps: [12, 13.9]}
goal: {distance_m: 150, time_limit_s: 45}
traffic:
  scripted:
    - lane: 1
      ahead_m: [26, 34]
      speed_mps: [8.5, 10.5]
      cut_in_gap_m: [6, 14]
      cut_in_takes_s: [2, 3]
      after_cut_in: [{at_s: [2.5, 3.5], speed_mps: [0, 3], rate_mps2: [3, 4.5]}, {at_s: [7, 8], speed_mps: 12}]
