"""The `lens` section of a rig file, with the checks that catch a value in the wrong unit."""

from __future__ import annotations

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from lanestack_core.lens import Lens, LensModel
from lanestack_core.limits import MAX_IMAGE_SIDE

_COEFFICIENT_COUNTS = {"plumb_bob": (0, 4, 5), "rational_polynomial": (0, 8), "equidistant": (0, 4)}
_MIN_FOCAL_PX = 20
_MIN_FOCAL_SHARE = 0.1  # of the longer side; a 220° fisheye that fills a wide sensor's height has 0.14
_MAX_FOCAL_SHARE = 100


class RigLens(BaseModel):
    """In pixels, as in `sensor_msgs/CameraInfo`. Some files give no size, and it is then the images'."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    width: int | None = Field(default=None, ge=16, le=MAX_IMAGE_SIDE)
    height: int | None = Field(default=None, ge=16, le=MAX_IMAGE_SIDE)
    fx: float
    fy: float
    cx: float
    cy: float
    model: LensModel = "plumb_bob"
    distortion: tuple[float, ...] = ()

    @field_validator("model", mode="before")
    @classmethod
    def _also_as_shown(cls, model: object) -> object:
        return "plumb_bob" if model == "pinhole" else model

    @model_validator(mode="after")
    def _coefficients_fit_the_model(self) -> RigLens:
        counts = _COEFFICIENT_COUNTS[self.model]
        if len(self.distortion) not in counts:
            raise ValueError(f"{self.model} has {counts[-1]} distortion coefficients, found {len(self.distortion)}")
        return self

    @model_validator(mode="after")
    def _is_in_pixels(self) -> RigLens:
        if (self.width is None) != (self.height is None):
            raise ValueError("give both width and height, or neither")
        longer = max(self.size)
        for name, focal in (("fx", self.fx), ("fy", self.fy)):
            if not max(_MIN_FOCAL_PX, _MIN_FOCAL_SHARE * longer) <= focal <= _MAX_FOCAL_SHARE * max(longer, 1000):
                raise ValueError(f"{name} is {focal:g}: give it in pixels, not in millimetres or as a share")
        for name, centre, side in zip(("cx", "cy"), (self.cx, self.cy), self.size, strict=True):
            # A crop can leave the centre outside the picture, but not far.
            if -1 < centre < 1 or abs(centre - side / 2) > side:
                raise ValueError(f"{name} is {centre:g}: give it in pixels from the image's top left corner")
        if not 0.2 < self.fx / self.fy < 5:
            raise ValueError(f"fx is {self.fx:g} and fy {self.fy:g}: give both in pixels")
        return self

    @property
    def size(self) -> tuple[int, int]:
        """Without one, that which has the centre in its middle."""
        width, height = (2 * round(min(max(centre, 8), MAX_IMAGE_SIDE / 2)) for centre in (self.cx, self.cy))
        return self.width or width, self.height or height

    def fits(self, width: int, height: int) -> bool:
        """Without a size, any whose middle is within a tenth of its width and a sixth of its height of the centre."""
        if self.width:
            return self.size == (width, height)
        return abs(self.cx / width - 0.5) < 1 / 10 and abs(self.cy / height - 0.5) < 1 / 6

    def lens(self, image_size: tuple[int, int] | None = None) -> Lens:
        size = self.size if self.width or not image_size else image_size
        return Lens(*size, self.fx, self.fy, self.cx, self.cy, self.model, self.distortion)
