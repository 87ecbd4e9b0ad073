format_version: 1
description: A slow truck is caught up with on a winding road, with traffic the other way.
map: {road: rural, lanes: 1, two_way: true, speed_limit_mps: 16.7, curviness: 0.9}
start: {speed_mps: [14, 16.7]}
goal: {distance_m: 300}
traffic:
  vehicles_per_km: [3, 8]
  scripted:
    - {label: truck, ahead_m: [45, 70], speed_mps: [6, 8]}
