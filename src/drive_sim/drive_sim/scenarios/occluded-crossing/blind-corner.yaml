format_version: 1
description: We give way at a crossroads where buildings hide the road across.
map:
  {road: rural, lanes: 1, two_way: true, speed_limit_mps: 11.1, curviness: 0.2, max_slope: 0.02, lead_in_m: 25,
   features: [crossroads], controls: [priority], gives_way: true, feature_spacing_m: 200}
look: {setting: urban, blind_corners: true, parked_share: 0}
start: {speed_mps: [9, 11]}
goal: {distance_m: 100, time_limit_s: 50}
traffic:
  pushiness: [0.6, 1]
  scripted:
    - {road: right, arrives_s: [4.3, 5.5], speed_mps: [9.5, 11], count: [2, 3], headway_s: [0.8, 1.4]}
    - {road: left, arrives_s: [4.5, 6], speed_mps: [9.5, 11], count: [1, 2], headway_s: [0.8, 1.4]}
