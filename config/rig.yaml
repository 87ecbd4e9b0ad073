# One 1280×960, 12-bit camera behind the windscreen. Replace the numbers with your own calibration.
# A section that is left out comes from camera_info and /tf_static, or else is assumed.
# `lanestack rig calibrate` measures the lens and the mount: see docs/rigs.md.
format_version: 1

cameras:
  - name: front
    rate_hz: 36  # times the images of a folder

    lens:  # in pixels, as in sensor_msgs/CameraInfo
      width: 1280
      height: 960
      fx: 1000.0
      fy: 1000.0
      cx: 639.5
      cy: 479.5
      model: plumb_bob
      distortion: [0.0, 0.0, 0.0, 0.0, 0.0]

    mount:  # in base_link: from the rear axle on the ground, x forward, y left, z up
      x_m: 1.8
      y_m: 0.0
      z_m: 1.4
      roll_deg: 0.0
      pitch_deg: 0.0  # positive looks down
      yaw_deg: 0.0  # positive looks left

    raw:
      pattern: rggb  # for image files; messages name their own
      bits: 12
      alignment: low  # high where the samples fill the top of each 16-bit word
      black_level: 0
