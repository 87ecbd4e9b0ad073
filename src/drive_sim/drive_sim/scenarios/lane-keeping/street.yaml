format_version: 1
description: A street with kerbs and tight bends, at 40 km/h.
map: {road: urban, speed_limit_mps: 11.2, curviness: 1, max_slope: 0.04}
start: {speed_mps: [7, 11.2]}
goal: {distance_m: 300}
cameras: {rate_hz: 5}
