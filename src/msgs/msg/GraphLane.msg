# A stretch of one lane of the lane graph, in metres, in the direction of travel.
int64 id

# Its centre line, and half its width at each point.
float64[] x
float64[] y
float64[] half_width_m

# An id may name a lane that is out of view. A neighbour runs the same way, and is left out if there is none.
int64[] successors
int64[<=1] left_neighbour
int64[<=1] right_neighbour

# "none", "dashed", "solid", "double" or "kerb".
string left_marking
string right_marking

# Infinite if it is not known.
float64 speed_limit_mps

# "road", "cycle", "pavement" or "crossing".
string kind

# "none" outside junctions, or "left", "straight" or "right".
string turn

# "none", "yield", "stop" or "signal". It holds at the lane's end, or at a crossing's start.
string control

# "green", "amber" or "red". Empty if there is no signal, or its colour is not known.
string signal
