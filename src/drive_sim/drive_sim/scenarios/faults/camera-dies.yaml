format_version: 1
description: The camera dies for good on a highway.
map: {road: highway, speed_limit_mps: 25, curviness: 1, max_slope: 0.04}
start: {speed_mps: [20, 25]}
goal: {distance_m: 400}
cameras: {rate_hz: 5}
faults:
  - {kind: camera_dead, at_s: [2, 4]}
