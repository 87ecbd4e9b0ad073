format_version: 1
description: A truck is parked just before a marked crossing, and somebody steps out from behind it.
map:
  {road: urban, lanes: 1, two_way: true, parking: true, speed_limit_mps: 11.1, curviness: 0.2, lead_in_m: 70,
   features: [crossing]}
start: {speed_mps: [9, 11]}
goal: {distance_m: 100, time_limit_s: 45}
traffic:
  walkers:
    - {crossing: 1, ahead_m: [-1.2, -0.8], hidden_by: truck, clearance_m: [1.2, 2], speed_mps: [1.2, 2], lead_s: [0, 0.4]}
