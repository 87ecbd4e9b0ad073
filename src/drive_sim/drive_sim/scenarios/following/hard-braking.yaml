format_version: 1
description: The car ahead brakes hard to a standstill, and then drives on.
map: {road: rural, lanes: 1, speed_limit_mps: 16.7, curviness: 0.6}
start: {speed_mps: [12, 16]}
goal: {distance_m: 300}
traffic:
  scripted:
    - ahead_m: [30, 40]
      speed_mps: [10, 12]
      changes:
        - {at_s: [8, 12], speed_mps: 0, rate_mps2: [6, 8]}
        - {at_s: [18, 20], speed_mps: 13}
