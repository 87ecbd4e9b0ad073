import numpy as np
import pytest

from lanestack_cli.birds_eye import draw_birds_eye
from lanestack_cli.top_view import AROUND
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.scene import Grid, Lane, Scene
from lanestack_core.vehicle import Vehicle


@pytest.mark.parametrize(("signal", "channel"), [("red", 2), ("green", 1)])
def test_the_route_the_signal_and_the_scenery_are_where_they_belong(signal, channel):
    def lane(id, y, **facts):
        return Lane(id, np.linspace((-10, y), (30, y), 21), np.full(21, 1.75), **facts)

    lanes = (lane(1, 0, control="signal", signal=signal), lane(2, 3.5, right_marking="dashed"))
    wall = Grid(np.full((10, 10), 30, np.int8), 0.4, (10.0, -12.0))
    scene = Scene(0, Odometry(0, Pose(), 0), "measured", (), wall, lanes=lanes, route=(1,), occupancy=wall)
    panel = draw_birds_eye(scene, None, Vehicle())

    def at(x, y):
        column, row = np.rint(AROUND.pixels(np.array([x, y]))).astype(int)
        return panel[row, column].astype(int)

    assert at(30, 0).argmax() == channel
    assert at(30, 0)[channel] > 200 > at(30, 3.5).max()
    assert at(15, 0)[0] > at(15, 3.5)[0] > at(15, 8)[0]
    assert at(12, -10).min() > at(12, 10).max()
