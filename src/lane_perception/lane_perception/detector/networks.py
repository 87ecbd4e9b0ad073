"""A detector's network, from a picture to boxes: DETR by our own code, and any other through transformers."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors.torch import load_file

from lane_perception.detector.detr import Detr, is_plain_detr
from lane_perception.detector.model_folder import WEIGHTS, ModelFolder
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError

# From (H, W, 3) uint8 RGB to (N,) classes, (N,) scores and (N, 4) left, top, right and bottom from 0 to 1.
Network = Callable[[Array], tuple[Array, Array, Array]]

_RGB_MEAN, _RGB_DEVIATION = np.array([(0.485, 0.456, 0.406), (0.229, 0.224, 0.225)], np.float32)
_DETR_PIXELS = 500_000  # it was trained on pictures from 480 px high, and its time grows with the area
_MOST_ENLARGED = 2.0
_STRIDE = 32
_FOUR_WHEELED = ("car", "truck", "bus", "trailer")


def open_network(model: ModelFolder, device: torch.device) -> Network:
    """Tries it once, so that a checkpoint that does not fit its configuration is refused here."""
    is_ours = is_plain_detr(model.config, model.tensors)
    if not is_ours and find_spec("transformers") is None:
        raise InputError(
            model.path, "a detector other than DETR needs the `detectors` extra: pip install '.[detectors]'"
        )
    try:
        network = (_detr if is_ours else _through_transformers)(model, device)
        network(np.zeros((2 * _STRIDE, 2 * _STRIDE, 3), np.uint8))
    except (LookupError, ValueError, TypeError, RuntimeError, OSError, ImportError) as error:
        raise InputError(model.path, f"cannot be run as a detector: {' '.join(str(error).split()):.160}") from error
    return network


def _detr(model: ModelFolder, device: torch.device) -> Network:
    has_tiles = device.type == "cpu" and "amx_bf16" in Path("/proc/cpuinfo").read_text()  # twice as fast with them
    weights = load_file(model.path / WEIGHTS, str(device))
    detr = Detr(model.config, weights, torch.bfloat16 if has_tiles else torch.float32)
    vehicles = [index for index, label in model.labels.items() if label in _FOUR_WHEELED]

    @torch.inference_mode()
    def detect(rgb: Array) -> tuple[Array, Array, Array]:
        image = (_resized(rgb).astype(np.float32) / 255 - _RGB_MEAN) / _RGB_DEVIATION
        found = detr(torch.from_numpy(image).to(device).permute(2, 0, 1)[None])
        probabilities, boxes = (each.cpu().numpy().astype(float) for each in found)
        classes = probabilities.argmax(axis=1)
        # A van is half car and half truck, and no less of a vehicle for that.
        scores = np.where(np.isin(classes, vehicles), probabilities[:, vehicles].sum(axis=1), probabilities.max(axis=1))
        centres, halves = boxes[:, :2], boxes[:, 2:] / 2
        return classes, scores, np.hstack([centres - halves, centres + halves])

    return detect


def _resized(picture: Array) -> Array:
    height, width = picture.shape[:2]
    scale = min((_DETR_PIXELS / (width * height)) ** 0.5, _MOST_ENLARGED)
    size = max(round(width * scale), _STRIDE), max(round(height * scale), _STRIDE)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def _through_transformers(model: ModelFolder, device: torch.device) -> Network:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"local_files_only": True, "trust_remote_code": False}
    processor = transformers.AutoImageProcessor.from_pretrained(model.path, **safely)
    network = transformers.AutoModelForObjectDetection.from_pretrained(
        model.path,
        use_safetensors=True,
        use_kernels=False,  # they are code from the hub
        **safely,
    )
    network.to(device).eval()

    @torch.inference_mode()
    def detect(rgb: Array) -> tuple[Array, Array, Array]:
        inputs = processor(images=rgb, input_data_format="channels_last", return_tensors="pt").to(device)
        [found] = processor.post_process_object_detection(network(**inputs), threshold=0.0, target_sizes=[(1, 1)])
        return found["labels"].cpu().numpy(), found["scores"].cpu().numpy(), found["boxes"].cpu().numpy()

    return detect
