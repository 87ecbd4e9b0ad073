format_version: 1
description: Odometry stops for good on a main road.
map: {road: rural, speed_limit_mps: 19.4, curviness: 1, max_slope: 0.05}
start: {along_m: 50, speed_mps: [15, 19.4]}
goal: {distance_m: 300}
cameras: {rate_hz: 5}
traffic:
  scripted:
    - {ahead_m: [39, 49], speed_mps: 19.4, changes: [{at_s: 4, speed_mps: 0, rate_mps2: 2}]}
    - {ahead_m: -39, speed_mps: 19.4}
    - {lane: 1, ahead_m: [-25, 5], speed_mps: 19.4}
    - {lane: -1, ahead_m: [-25, 5], speed_mps: 19.4}
faults:
  - {kind: odometry_dead, at_s: [2, 4]}
