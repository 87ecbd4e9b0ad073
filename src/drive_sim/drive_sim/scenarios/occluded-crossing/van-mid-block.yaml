format_version: 1
description: Far from any crossing, somebody steps out from behind the second of two parked vans.
map: {road: urban, lanes: 1, two_way: true, parking: true, speed_limit_mps: 11.1, curviness: 0.2}
start: {speed_mps: [9, 11]}
goal: {distance_m: 110, time_limit_s: 55}
traffic:
  parked:
    - {body: van, ahead_m: [45, 52]}
  walkers:
    - {ahead_m: [80, 92], hidden_by: van, clearance_m: [1.2, 2], speed_mps: [1.2, 2], lead_s: [0, 0.4]}
