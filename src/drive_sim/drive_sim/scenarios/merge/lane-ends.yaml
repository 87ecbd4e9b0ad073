format_version: 1
description: Our lane ends, and the one that goes on is full of pushy drivers.
map:
  {road: rural, lanes: 2, two_way: false, speed_limit_mps: 13.9, curviness: 0.3, lead_in_m: 220, features: [lane_end]}
start: {lane: rightmost, along_m: 85, speed_mps: [10, 13]}
goal: {distance_m: 170, time_limit_s: 65}
traffic:
  pushiness: [0.5, 1]
  scripted:
    - {lane: 1, ahead_m: [50, 70], speed_mps: [10, 12.5], count: 15, headway_s: [0.6, 1.2], bunch: [3, 5],
       bunch_headway_s: [2.5, 3.5]}
