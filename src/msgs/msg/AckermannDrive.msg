# The rates are absolute values, and zero means as quickly as possible.
float32 steering_angle  # rad, of the front wheels; positive is left
float32 steering_angle_velocity  # rad/s
float32 speed  # m/s to reach
float32 acceleration  # m/s²
float32 jerk  # m/s³
