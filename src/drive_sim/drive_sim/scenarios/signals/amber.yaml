format_version: 1
description: The light turns amber when we may or may not be able to stop, with a car close behind.
map:
  {road: rural, lanes: 1, two_way: true, speed_limit_mps: 16.7, curviness: 0.3, lead_in_m: 100, features: [crossroads],
   controls: [signal], green_s: [6, 8], amber_at_s: [0, 3.5], feature_spacing_m: 200}
start: {along_m: 35, speed_mps: [15, 16.7]}
goal: {distance_m: 135, time_limit_s: 55}
traffic:
  scripted:
    - {ahead_m: [-30, -26], speed_mps: 15.5}
    - {road: left, ahead_m: -4, speed_mps: 0, count: [1, 3], changes: [{at_s: 0, speed_mps: 13}]}
    - {road: right, arrives_s: [8, 11], speed_mps: [11, 14], count: 2}
