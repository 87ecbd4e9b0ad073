format_version: 1
description: We come up a ramp beside a dense file of pushy drivers.
map: {road: rural, lanes: 1, two_way: false, speed_limit_mps: 13.9, curviness: 0.3, lead_in_m: 60, features: [merge]}
start: {lane: ramp, along_m: 35, speed_mps: [8, 10]}
goal: {distance_m: 190, time_limit_s: 70}
traffic:
  pushiness: [0.5, 1]
  scripted:
    - {road: main, arrives_s: [3, 6], speed_mps: [10.5, 13], count: 16, headway_s: [0.6, 1.2], bunch: [3, 5],
       bunch_headway_s: [2.5, 3.5]}
