format_version: 1
description: We turn left on a green that oncoming traffic shares, as do two people who cross the exit.
map:
  {road: urban, lanes: 1, two_way: true, speed_limit_mps: 13.9, curviness: 0.3, lead_in_m: 25, features: [crossroads],
   controls: [signal], green_s: 70, amber_at_s: 65, turns: [left], feature_spacing_m: 200}
start: {speed_mps: [9, 12]}
goal: {distance_m: 110, time_limit_s: 60}
traffic:
  pushiness: [0.2, 1]
  scripted:
    - {road: oncoming, arrives_s: [2, 4], speed_mps: [11, 14], count: 11, headway_s: [0.9, 1.8], bunch: [3, 5],
       bunch_headway_s: [5, 7]}
    - {road: left, ahead_m: -4, speed_mps: 0, count: [1, 3], changes: [{at_s: 0, speed_mps: 11}]}
  walkers:
    - {crossing: 2, ahead_m: [-1, -0.5], side: left, speed_mps: [1.2, 2], lead_s: [0, 1], within_m: [14, 17]}
    - {crossing: 2, ahead_m: [0.5, 1], side: right, speed_mps: [1, 1.6], lead_s: [0, 1], within_m: [14, 17]}
