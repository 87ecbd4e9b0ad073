format_version: 1
description: We stop at a sign, and cross a road whose traffic does not.
map:
  {road: rural, lanes: 1, two_way: true, speed_limit_mps: 13.9, curviness: 0.3, max_slope: 0.02, lead_in_m: 30,
   features: [crossroads], controls: [stop], gives_way: true, feature_spacing_m: 200}
start: {speed_mps: [10, 13]}
goal: {distance_m: 100, time_limit_s: 55}
traffic:
  pushiness: [0.4, 1]
  scripted:
    - {road: left, arrives_s: [2.5, 4.5], speed_mps: [10, 13], count: 7, headway_s: [0.9, 1.6], bunch: [4, 5],
       bunch_headway_s: [7, 9]}
    - {road: right, arrives_s: [3, 6], speed_mps: [10, 13], count: [3, 4], headway_s: [0.9, 1.6]}
