format_version: 1
description: A main road out of town, of one lane or more each way, at up to 70 km/h.
map: {road: rural, speed_limit_mps: 19.4, curviness: 1, max_slope: 0.05}
start: {speed_mps: [15, 19.4]}
goal: {distance_m: 300}
cameras: {rate_hz: 5}
