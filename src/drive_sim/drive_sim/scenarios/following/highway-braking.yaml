format_version: 1
description: In highway traffic, the car ahead brakes hard to a crawl.
map: {road: highway, speed_limit_mps: 27.8, curviness: 0.6}
start: {speed_mps: [22, 26]}
goal: {distance_m: 500}
traffic:
  vehicles_per_km: [4, 10]
  scripted:
    - ahead_m: [45, 60]
      speed_mps: [20, 23]
      changes:
        - {at_s: [6, 10], speed_mps: [0, 5], rate_mps2: [6, 8]}
        - {at_s: [16, 18], speed_mps: 22}
