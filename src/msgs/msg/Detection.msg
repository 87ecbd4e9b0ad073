# A road user's box, in pixels of its image, whose centres are at whole coordinates.
# The label is car, truck, bus, trailer, motorcycle, bicycle or pedestrian. A rider is a pedestrian beside the vehicle.
string label
float64 score
float64 left
float64 top
float64 right
float64 bottom
