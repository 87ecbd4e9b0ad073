"""The network's inputs for frames from all through a recording, to calibrate INT8 on."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_card import read_card
from lane_perception.runtime.preprocess import preprocess
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.virtual_camera import VirtualCamera

_MOST_READ = 4096
_MOST_USED = 64


def calibration_images(model: Path, frames: Iterable[tuple[Frame, Camera]]) -> Iterator[Array]:
    """(3, INPUT_HEIGHT, INPUT_WIDTH) each. An unknown mount is estimated on the way, as it is in use."""
    card = read_card(model)
    native = card.native_image
    with closing(LaneStage(LaneSettings(model=str(model), device="cpu"))) as stage:
        for frame, camera in _spread(frames):
            if native and frame.pixels.shape == (native.height, native.width, 3):
                image = preprocess(frame, camera.raw, native)
            else:
                mounted = stage.process(frame, camera).camera if camera.mount_assumed else camera
                view = VirtualCamera.of(mounted, INPUT_WIDTH, INPUT_HEIGHT, card.horizon_row)
                image = preprocess(frame, camera.raw, view)
            yield image.transpose(2, 0, 1).copy()


def _spread(frames: Iterable[tuple[Frame, Camera]]) -> list[tuple[Frame, Camera]]:
    """Evenly spaced, from a recording whose length is not known."""
    kept, step = [], 1
    for number, item in enumerate(islice(frames, _MOST_READ)):
        if number % step == 0:
            kept.append(item)
        if len(kept) > _MOST_USED:
            kept, step = kept[::2], step * 2
    return kept
