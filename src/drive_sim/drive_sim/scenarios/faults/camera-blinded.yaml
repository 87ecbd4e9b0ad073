format_version: 1
description: The camera shows black, grey or white for a while on a main road.
map: {road: rural, speed_limit_mps: 19.4, curviness: 1, max_slope: 0.05}
start: {along_m: 50, speed_mps: [15, 19.4]}
goal: {distance_m: 300}
cameras: {rate_hz: 5}
traffic:
  scripted:
    - {ahead_m: [39, 49], speed_mps: 19.4}
    - {ahead_m: -39, speed_mps: 19.4}
    - {lane: 1, ahead_m: [-25, 5], speed_mps: 19.4}
    - {lane: -1, ahead_m: [-25, 5], speed_mps: 19.4}
faults:
  - {kind: camera_blinded, for_s: [1, 4], at_s: [2, 4]}
