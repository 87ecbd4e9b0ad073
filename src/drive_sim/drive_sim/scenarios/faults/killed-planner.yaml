format_version: 1
description: The planner is killed and restarted on a highway.
map: {road: highway, speed_limit_mps: 25, curviness: 1, max_slope: 0.04}
start: {along_m: 50, speed_mps: [20, 25]}
goal: {distance_m: 400}
cameras: {rate_hz: 5}
traffic:
  scripted:
    - {ahead_m: [50, 60], speed_mps: 25}
    - {ahead_m: -40, speed_mps: 25}
    - {lane: 1, ahead_m: [-25, 5], speed_mps: 25}
    - {lane: -1, ahead_m: [-25, 5], speed_mps: 25}
faults:
  - {kind: node_killed, node: planner, for_s: [2, 5], at_s: [2, 4]}
