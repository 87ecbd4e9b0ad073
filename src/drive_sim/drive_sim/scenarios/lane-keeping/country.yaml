format_version: 1
description: A winding two-way road over hills, at 50 km/h.
map: {road: rural, lanes: 1, two_way: true, speed_limit_mps: 13.9, curviness: 1, max_slope: 0.06}
start: {speed_mps: [10, 13.9]}
goal: {distance_m: 300}
cameras: {rate_hz: 5}
