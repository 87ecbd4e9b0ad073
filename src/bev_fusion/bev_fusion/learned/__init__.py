"""The BEV network: all cameras and a memory in; occupancy, a lane graph and moving objects out."""
