# What the follower asks of the vehicle, with the fields of ackermann_msgs/AckermannDriveStamped.
std_msgs/Header header
AckermannDrive drive
