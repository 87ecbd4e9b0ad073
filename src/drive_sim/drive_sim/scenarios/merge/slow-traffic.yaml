format_version: 1
description: The road that our ramp joins is crowded and slow, and few will make room.
map: {road: highway, lanes: 2, two_way: false, speed_limit_mps: 13.9, curviness: 0.3, lead_in_m: 60, features: [merge]}
start: {lane: ramp, along_m: 55, speed_mps: [8, 10]}
goal: {distance_m: 155, time_limit_s: 75}
traffic:
  pushiness: [0.4, 1]
  scripted:
    - {road: main, arrives_s: [0, 3], speed_mps: [7, 9], count: 15, headway_s: [0.6, 1.2], bunch: [2, 4],
       bunch_headway_s: [2.8, 3.8]}
