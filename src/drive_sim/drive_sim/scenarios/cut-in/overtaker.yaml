format_version: 1
description: A car overtakes us, cuts in and slows down.
map: {road: rural, lanes: 2, speed_limit_mps: 13.9, curviness: 0.4}
start: {along_m: 25, speed_mps: [12, 13.9]}
goal: {distance_m: 180, time_limit_s: 45}
traffic:
  scripted:
    - lane: 1
      ahead_m: [-8, -2]
      speed_mps: [17, 19]
      cut_in_gap_m: [3, 6]
      cut_in_takes_s: [1.8, 2.5]
      after_cut_in: [{at_s: [1.5, 2.5], speed_mps: [5, 8], rate_mps2: [3, 4.5]}, {at_s: [8, 9], speed_mps: 14}]
