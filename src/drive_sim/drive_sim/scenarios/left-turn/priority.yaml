format_version: 1
description: We turn left off a street, through a gap in oncoming traffic, and somebody crosses the exit.
map:
  {road: urban, lanes: 1, two_way: true, parking: true, speed_limit_mps: 11.1, curviness: 0.3, lead_in_m: 20,
   features: [crossroads], controls: [priority], gives_way: false, turns: [left], feature_spacing_m: 200}
start: {speed_mps: [8, 11]}
goal: {distance_m: 105, time_limit_s: 60}
traffic:
  pushiness: [0.2, 1]
  scripted:
    - {road: oncoming, arrives_s: [1.5, 4], speed_mps: [9.5, 12], count: 11, headway_s: [0.9, 1.8], bunch: [3, 5],
       bunch_headway_s: [5, 7]}
  walkers:
    - {crossing: 2, side: right, speed_mps: [1, 1.8], lead_s: [0, 1], within_m: [14, 17]}
