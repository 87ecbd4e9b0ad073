format_version: 1
description: The camera repeats one picture under new stamps for good on a winding road.
map: {road: rural, lanes: 1, two_way: true, speed_limit_mps: 13.9, curviness: 1, max_slope: 0.06}
start: {speed_mps: [10, 13.9]}
goal: {distance_m: 250}
cameras: {rate_hz: 5}
faults:
  - {kind: camera_frozen, at_s: [2, 4]}
