format_version: 1
description: In a street, the car ahead stops twice.
map: {road: urban, lanes: 1, speed_limit_mps: 13.9, curviness: 0.6}
start: {speed_mps: [7, 10]}
goal: {distance_m: 300}
traffic:
  pedestrians_per_km: [5, 20]
  scripted:
    - ahead_m: [20, 30]
      speed_mps: [7, 10]
      changes:
        - {at_s: [4, 6], speed_mps: 0, rate_mps2: [2, 4]}
        - {at_s: [12, 14], speed_mps: [8, 11]}
        - {at_s: [22, 24], speed_mps: 0, rate_mps2: [4, 6]}
        - {at_s: [28, 30], speed_mps: 12}
