format_version: 1
description: The long bends of a highway of several lanes, at up to 90 km/h.
map: {road: highway, speed_limit_mps: 25, curviness: 1, max_slope: 0.04}
start: {speed_mps: [20, 25]}
goal: {distance_m: 400}
cameras: {rate_hz: 5}
