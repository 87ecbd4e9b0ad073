"""A camera matrix and its coefficients under named keys: ROS's files, a dumped CameraInfo, and OpenCV's storage."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from lanestack_core.calibration_files import values as read_value
from lanestack_core.calibration_files.values import Cameras, check_unused, lens_of, numbers, plain, ros_name, under
from lanestack_core.intrinsics import distortion_of, windowed
from lanestack_core.rig import RigLens

Value = TypeVar("Value")

# OpenCV's storage has no fixed keys, so these are the spellings of its samples and of common scripts.
_SPELLINGS = {
    "camera_matrix": "K M mtx intrinsic intrinsics intrinsic_matrix camera_mat K1 M1 camera_matrix1",
    "distortion_coefficients": "D dist distortion dist_coeff dist_coeffs dist_coefs distortion_coeffs D1 dist_coeffs1",
    "distortion_model": "camera_model model dist_model",
    "fisheye_model": "",
    "projection_matrix": "P projection",
    "image_width": "width",
    "image_height": "height",
    "resolution": "image_size camera_resolution size",
    "camera_name": "name",
    "binning_x": "",
    "binning_y": "",
    "roi": "",
    "second_matrix": "K2 M2 camera_matrix2",
    "second_coefficients": "D2 dist_coeffs2",
}
_ROLES = {plain(key): role for role, others in _SPELLINGS.items() for key in (role, *others.split())}
_NEEDED = ("camera_matrix", "distortion_coefficients", "distortion_model", "image_width", "image_height")
# What the same tools write beside a calibration.
_BESIDE = """rectification_matrix rectification R T E F Q R1 R2 P1 P2 header translation rotation calibration_time
calibration_date nframes nr_of_frames board_width board_height square_size marker_size aspect_ratio fix_aspect_ratio
flags avg_reprojection_error per_view_reprojection_errors extrinsic_parameters image_points grid_points rms
reprojection_error frames_count camera_matrix_std_dev dist_coeffs_std_dev rvecs tvecs"""
_IGNORED = set(map(plain, _BESIDE.split()))


def accepts(values: Mapping[Any, Any]) -> bool:
    return any(_ROLES.get(plain(key)) in _NEEDED for key in values)


def has_matrix(values: Mapping[Any, Any]) -> bool:
    """A key `k1` may be a coefficient."""
    return any(_ROLES.get(plain(key)) == "camera_matrix" and plain(key) != "k1" for key in values)


def read(values: Mapping[Any, Any], notes: list[str]) -> Cameras:
    file = _File(values, notes)
    size = file.size()
    lens = file.lens("camera_matrix", "distortion_coefficients", size)
    camera = {"name": ros_name(file.get("camera_name", str)), "lens": file.windowed(lens)}
    if any(projection := file.get("projection_matrix", numbers) or []):
        try:
            with under(file.keys["projection_matrix"]):
                camera["rectified"] = file.windowed(lens_of(projection, size))
        except ValueError as error:  # those who use only raw images often leave a placeholder there
            notes.append(f"rectified images cannot be used: {error}")
    if "second_matrix" not in file.keys:
        return [camera]
    return [camera, {"name": "second", "lens": file.lens("second_matrix", "second_coefficients", size)}]


class _File:
    """`keys` are the file's own, by their role."""

    def __init__(self, values: Mapping[Any, Any], notes: list[str]) -> None:
        self._values, self._notes = values, notes
        self.keys: dict[str, Any] = {}
        for key in values:
            role = _ROLES.get(plain(key))
            # `camera_model` is the distortion's only where nothing else is.
            if role and not (role == "distortion_model" and plain(key) != plain(role) and role in values):
                if role in self.keys:
                    raise ValueError(f"{self.keys[role]:.60} and {key:.60} say the same thing: keep one")
                self.keys[role] = key
        unknown = [key for key in values if plain(key) not in _ROLES and plain(key) not in _IGNORED]
        check_unused(unknown, [role for role in _NEEDED if role not in self.keys], notes)
        if "camera_matrix" not in self.keys:
            raise ValueError("has no camera_matrix")
        if unknown and "distortion_coefficients" not in self.keys:
            raise ValueError(f"has no distortion_coefficients, and the unknown key {unknown[0]!s:.60}")
        if "distortion_coefficients" not in self.keys:
            notes.append("has no distortion_coefficients, so the lens is taken to have no distortion")

    def get(self, role: str, convert: Callable[[Any], Value]) -> Value | None:
        if role not in self.keys or self._values[self.keys[role]] is None:
            return None
        with under(self.keys[role]):
            return convert(self._values[self.keys[role]])

    def size(self) -> tuple[int, int] | None:
        width, height = self.get("image_width", read_value.whole), self.get("image_height", read_value.whole)
        if (width is None) != (height is None):
            raise ValueError("give both image_width and image_height, or neither")
        return (width, height) if width and height else self.get("resolution", read_value.size_of)

    def lens(self, matrix_role: str, coefficients_role: str, size: tuple[int, int] | None) -> RigLens:
        coefficients = self.get(coefficients_role, numbers) or []
        name = self._model(len(coefficients))
        with under(self.keys.get(coefficients_role, coefficients_role)):
            model, distortion = distortion_of(name, coefficients)
        matrix = self.get(matrix_role, numbers) or []
        with under(self.keys[matrix_role]):
            return lens_of(matrix, size, model, distortion)

    def windowed(self, lens: RigLens) -> RigLens:
        """A dumped CameraInfo may describe a part of the sensor."""
        across, down = (self.get(role, read_value.whole) or 1 for role in ("binning_x", "binning_y"))
        x, y, width, height = self.get("roi", _window) or (0, 0, 0, 0)
        if not (lens.width and lens.height):
            return lens
        with under("roi and binning"):
            window = (x, y, width or lens.width, height or lens.height)
            return RigLens(**vars(windowed(lens.lens(), window, across, down)))

    def _model(self, coefficients: int) -> str:
        if (fisheye := self.get("fisheye_model", read_value.whole)) is not None:
            return "equidistant" if fisheye else "plumb_bob"
        if name := self.get("distortion_model", str):
            return name
        if coefficients != 4:
            return "plumb_bob"
        # OpenCV's fisheye module gives four coefficients, and its pinhole calibration at least five.
        self._notes.append("four coefficients and no model are read as a fisheye's: add a fifth of 0 for plumb_bob")
        return "equidistant"


def _window(roi: object) -> tuple[int, ...]:
    if not isinstance(roi, dict):  # OpenCV's is the valid part of an undistorted picture
        return (0, 0, 0, 0)
    return tuple(read_value.whole(roi.get(key, 0)) for key in ("x_offset", "y_offset", "width", "height"))
