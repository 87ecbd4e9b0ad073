"""`lanestack bench planner`: busy drives, a plain sampling planner, and the timing of both."""
