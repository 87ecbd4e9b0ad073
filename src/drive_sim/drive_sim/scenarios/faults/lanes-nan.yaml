format_version: 1
description: The lanes turn into NaN for a while in a street.
map: {road: urban, speed_limit_mps: 11.2, curviness: 1, max_slope: 0.04}
start: {along_m: 50, speed_mps: [7, 11.2]}
goal: {distance_m: 200}
cameras: {rate_hz: 5}
traffic:
  scripted:
    - {ahead_m: [22, 32], speed_mps: 11.2}
    - {ahead_m: -22, speed_mps: 11.2}
    - {lane: 1, ahead_m: [-25, 5], speed_mps: 11.2}
    - {lane: -1, ahead_m: [-25, 5], speed_mps: 11.2}
faults:
  - {kind: lanes_nan, for_s: [0.4, 3], at_s: [2, 4]}
