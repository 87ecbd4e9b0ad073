# The road users in one frame of one camera. The header is the image's.
std_msgs/Header header

# Fusion has its own estimate of the front camera, so for that one this may be left empty.
Camera camera
Detection[] detections

# The detector did not look at this frame. Sent only in lockstep, where fusion waits for an answer to every frame.
bool skipped
