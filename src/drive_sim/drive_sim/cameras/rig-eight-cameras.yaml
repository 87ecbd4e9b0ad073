# Eight 1280×960, 12-bit cameras at 36 Hz that see all round the car: three ahead, two on each side and one behind.
# Replace the lenses and mounts with your own calibration. docs/cameras.md explains `source` and `capture`.
format_version: 1

cameras:
  - name: front  # 50°, behind the windscreen
    source: /dev/video0
    rate_hz: &rate 36
    capture: &capture {format: RG12, width: 1280, height: 960}
    raw: &raw {bits: 12, black_level: 0}
    lens: {width: 1280, height: 960, fx: 1372.5, fy: 1372.5, cx: 639.5, cy: 479.5}
    mount: {x_m: 1.8, z_m: 1.4}

  - name: front_wide  # 120°
    source: /dev/video1
    rate_hz: *rate
    capture: *capture
    raw: *raw
    lens: {width: 1280, height: 960, fx: 611.2, fy: 611.2, cx: 639.5, cy: 479.5, model: equidistant}
    mount: {x_m: 1.8, y_m: 0.05, z_m: 1.4}

  - name: front_narrow  # 35°
    source: /dev/video2
    rate_hz: *rate
    capture: *capture
    raw: *raw
    lens: {width: 1280, height: 960, fx: 2029.8, fy: 2029.8, cx: 639.5, cy: 479.5}
    mount: {x_m: 1.8, y_m: -0.05, z_m: 1.4}

  - name: left_forward  # 90°, in the door pillar
    source: /dev/video3
    rate_hz: *rate
    capture: *capture
    raw: *raw
    lens: &side {width: 1280, height: 960, fx: 640.0, fy: 640.0, cx: 639.5, cy: 479.5}
    mount: {x_m: 1.2, y_m: 0.7, z_m: 1.3, yaw_deg: 65}

  - name: right_forward
    source: /dev/video4
    rate_hz: *rate
    capture: *capture
    raw: *raw
    lens: *side
    mount: {x_m: 1.2, y_m: -0.7, z_m: 1.3, yaw_deg: -65}

  - name: left_rearward  # 90°, behind the front wheel
    source: /dev/video5
    rate_hz: *rate
    capture: *capture
    raw: *raw
    lens: *side
    mount: {x_m: 2.3, y_m: 0.95, z_m: 0.8, yaw_deg: 135}

  - name: right_rearward
    source: /dev/video6
    rate_hz: *rate
    capture: *capture
    raw: *raw
    lens: *side
    mount: {x_m: 2.3, y_m: -0.95, z_m: 0.8, yaw_deg: -135}

  - name: rear  # 130°, above the number plate
    source: /dev/video7
    rate_hz: *rate
    capture: *capture
    raw: *raw
    lens: {width: 1280, height: 960, fx: 564.1, fy: 564.1, cx: 639.5, cy: 479.5, model: equidistant}
    mount: {x_m: -0.95, z_m: 0.9, pitch_deg: 10, yaw_deg: 180}
