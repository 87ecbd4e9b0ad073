format_version: 1
description: On a fast road, a slower car pulls into our lane as we come up to it.
map: {road: highway, lanes: 2, two_way: false, speed_limit_mps: 22.2, curviness: 0.4}
start: {speed_mps: [20, 22]}
goal: {distance_m: 200, time_limit_s: 35}
traffic:
  scripted:
    - {lane: 1, ahead_m: [36, 46], speed_mps: [14.5, 17], cut_in_gap_m: [8, 18], cut_in_takes_s: [2, 3]}
