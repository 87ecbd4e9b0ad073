format_version: 1
description: We join a queue at a red light, and turn right after it while somebody crosses the exit.
map:
  {road: urban, lanes: 1, two_way: true, speed_limit_mps: 11.1, curviness: 0.3, lead_in_m: 45, features: [crossroads],
   controls: [signal], green_s: 24, amber_at_s: [29, 32], turns: [right], feature_spacing_m: 200}
start: {speed_mps: [9, 11]}
goal: {distance_m: 110, time_limit_s: 60}
traffic:
  scripted:
    - {ahead_m: 64, speed_mps: 0, count: [2, 3], changes: [{at_s: 0, speed_mps: 11}]}
    - {road: oncoming, ahead_m: -4, speed_mps: 0, count: 2, changes: [{at_s: 0, speed_mps: 11}]}
  walkers:
    - {crossing: 2, side: right, speed_mps: [1.2, 1.8], lead_s: [0, 1], within_m: [12, 15]}
