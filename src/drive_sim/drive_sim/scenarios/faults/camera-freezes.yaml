format_version: 1
description: The camera repeats one picture under new stamps for good on a winding road.
map: {road: rural, lanes: 1, two_way: true, speed_limit_mps: 13.9, curviness: 1, max_slope: 0.06}
start: {along_m: 50, speed_mps: [10, 13.9]}
goal: {distance_m: 250}
cameras: {rate_hz: 5}
traffic:
  scripted:
    - {ahead_m: [28, 38], speed_mps: 13.9, changes: [{at_s: 4, speed_mps: 0, rate_mps2: 2}]}
    - {ahead_m: -28, speed_mps: 13.9}
faults:
  - {kind: camera_frozen, at_s: [2, 4]}
