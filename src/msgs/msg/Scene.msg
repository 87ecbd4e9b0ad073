# The world around the car, in base_link at the stamp of the exposure.
std_msgs/Header header

# The car's own motion. odometry_state is "measured", "assumed" or "stale".
nav_msgs/Odometry ego
string odometry_state

# Left to right.
Line[] lines
PredictedObject[] objects

# 0 is drivable, 100 is not, and -1 is unknown.
nav_msgs/OccupancyGrid drivable

# The grid's cell size again, as its own field rounds it to 32 bits.
float64 drivable_resolution_m

# The lane graph, and the ids of the lanes to take. Either may be empty.
GraphLane[] lanes
int64[] route

# The height in decimetres, up to 100, of whatever stands in a cell and is not among the objects. 0 is free, and -1
# unseen. The scene has no such grid if its cell size is 0.
nav_msgs/OccupancyGrid occupancy
float64 occupancy_resolution_m
