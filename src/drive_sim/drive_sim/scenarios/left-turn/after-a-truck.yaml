format_version: 1
description: At a T-junction, an oncoming truck hides the cars behind it, and somebody crosses the exit.
map:
  {road: urban, lanes: 1, two_way: true, parking: false, speed_limit_mps: 11.1, curviness: 0.3, lead_in_m: 20,
   features: [t_junction], controls: [priority], gives_way: false, turns: [left], feature_spacing_m: 200}
start: {speed_mps: [8, 11]}
goal: {distance_m: 105, time_limit_s: 60}
traffic:
  pushiness: [0.4, 1]
  scripted:
    - {road: oncoming, label: truck, arrives_s: [2.5, 3.5], speed_mps: 10}
    - {road: oncoming, arrives_s: [5.5, 6.5], speed_mps: [10, 11], count: 9, headway_s: [0.9, 1.8], bunch: [2, 4],
       bunch_headway_s: [5, 7]}
  walkers:
    - {crossing: 2, side: left, speed_mps: [1.5, 2], lead_s: [0, 1], within_m: [16, 18]}
