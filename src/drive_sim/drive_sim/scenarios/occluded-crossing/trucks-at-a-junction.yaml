format_version: 1
description: We give way at a crossroads where a row of parked trucks hides what comes from the left.
map:
  {road: rural, lanes: 1, two_way: true, speed_limit_mps: 11.1, curviness: 0.2, max_slope: 0.02, lead_in_m: 25,
   features: [crossroads], controls: [priority], gives_way: true, feature_spacing_m: 200}
look: {clutter: 0.3}
start: {speed_mps: [9, 11]}
goal: {distance_m: 100, time_limit_s: 50}
traffic:
  pushiness: [0.6, 1]
  parked:
    - {road: left, ahead_m: [2, 3], aside_m: [1.8, 2.2], count: 9}
  scripted:
    - {road: left, arrives_s: [4.3, 5.3], speed_mps: [9.5, 11], count: [2, 4], headway_s: [0.8, 1.4]}
