format_version: 1
description: The light is red as we come, and traffic crosses.
map:
  {road: urban, lanes: 1, two_way: true, speed_limit_mps: 13.9, curviness: 0.3, lead_in_m: 35, features: [crossroads],
   controls: [signal], green_s: [7, 9], amber_at_s: [-8, -6], feature_spacing_m: 200}
start: {speed_mps: [10, 13]}
goal: {distance_m: 120, time_limit_s: 65}
traffic:
  pushiness: [0.4, 1]
  scripted:
    - {road: left, arrives_s: [2.5, 4.5], speed_mps: [10, 13], count: 4, headway_s: [0.9, 1.6]}
    - {road: right, arrives_s: [2.5, 4.5], speed_mps: [10, 13], count: 4, headway_s: [0.9, 1.6]}
