"""Where the car was: visual-inertial odometry."""
