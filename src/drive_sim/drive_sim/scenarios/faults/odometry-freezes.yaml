format_version: 1
description: Odometry repeats one sample under new stamps for a while on a winding road.
map: {road: rural, lanes: 1, two_way: true, speed_limit_mps: 13.9, curviness: 1, max_slope: 0.06}
start: {along_m: 50, speed_mps: [10, 13.9]}
goal: {distance_m: 250}
cameras: {rate_hz: 5}
traffic:
  scripted:
    - {ahead_m: [28, 38], speed_mps: 13.9}
    - {ahead_m: -28, speed_mps: 13.9}
faults:
  - {kind: odometry_frozen, for_s: [1, 3], at_s: [2, 4]}
