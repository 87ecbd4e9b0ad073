format_version: 1
description: A truck pulls out of a slow file into our lane.
map: {road: rural, lanes: 2, speed_limit_mps: 16.7, curviness: 0.4}
start: {lane: leftmost, speed_mps: [15, 16.7]}
goal: {distance_m: 180, time_limit_s: 40}
traffic:
  scripted:
    - {lane: -1, ahead_m: [100, 110], speed_mps: 10, count: 2, headway_s: [1.2, 1.8]}
    - {label: truck, lane: -1, ahead_m: [42, 52], speed_mps: [9.5, 10.5], cut_in_gap_m: [10, 20],
       cut_in_takes_s: [3, 4], after_cut_in: [{at_s: 4, speed_mps: 14, rate_mps2: 1}]}
