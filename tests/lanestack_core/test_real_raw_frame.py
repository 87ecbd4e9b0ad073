import numpy as np
import pytest

from lanestack_core.picture_file import read_image_file, read_picture
from lanestack_core.raw import light_table
from lanestack_core.rig import RigRaw, load_rig

RIG = """
cameras:
  - raw: {pattern: grbg, black_level: 168, knees: [[1023, 1023], [2559, 4095], [3455, 32767], [3967, 65535]]}
"""


def test_a_companded_frame_from_a_car_has_its_colours(shared, tmp_path):
    (tmp_path / "rig.yaml").write_text(RIG)
    file, raw = shared / "data/raw/2018-02-12_15-39-23_00100.tiff", load_rig(tmp_path / "rig.yaml").front.raw
    developed = read_picture(file, raw).astype(float)

    def colour(left, top, right, bottom):
        blue, green, red = developed[top:bottom, left:right].mean(axis=(0, 1))
        return red / green, blue / green

    snow, tail_light, blue_sign = colour(700, 700, 1200, 800), colour(1116, 568, 1125, 581), colour(893, 483, 915, 505)
    assert snow == pytest.approx((1, 1), abs=0.03)
    assert tail_light[0] > 1.3 > 1 > tail_light[1]
    assert blue_sign[1] > 1.1 > 0.95 > blue_sign[0]
    light = light_table(raw.format())[read_image_file(file, raw.pattern).pixels]
    assert light.max() == 65535 > 30 * np.median(light)  # as companded samples, the lamps are under 3 times the snow


@pytest.mark.parametrize("knees", [[[0, 0], [1023, 1023], [4095, 65535]], {1023: 1023, 4095: 65535}])
def test_knees_may_be_written_as_data_sheets_list_them(knees):
    assert RigRaw(knees=knees).knees == ((1023, 1023), (4095, 65535))
