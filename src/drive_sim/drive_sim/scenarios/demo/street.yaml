format_version: 1
description: The demo's bend. The cameras cannot see vehicles yet, so those here keep to the next lane.
map: {road: urban, lanes: 2, speed_limit_mps: 13.9, curviness: 1}
conditions: {time_of_day: day, weather: clear}
start: {speed_mps: 13, offset_m: -0.4}
goal: {distance_m: 100}
cameras: {rate_hz: 10, scale: 0.4}
traffic:
  pedestrians_per_km: 30
  scripted:
    - {lane: 1, ahead_m: 22, speed_mps: 13.5}
    - {lane: -1, ahead_m: 35, speed_mps: 11, label: truck}
