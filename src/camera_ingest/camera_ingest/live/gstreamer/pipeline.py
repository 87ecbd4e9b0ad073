"""A running pipeline: its samples, and its errors in words."""

import ctypes
import os
from ctypes import POINTER, byref, c_char_p, c_void_p
from typing import Any

from camera_ingest.live.gstreamer import abi
from camera_ingest.live.gstreamer.description import NVIDIA_CONVERTER, SINK, launch_arguments
from lanestack_core.errors import InputError

_PACKAGES = "gstreamer1.0-plugins-base gstreamer1.0-plugins-good"


class Pipeline:
    """Runs by the monotonic clock. One that is not live, such as a file's, plays at its own speed."""

    def __init__(self, text: str) -> None:
        self._text = text
        try:
            self._gst = gst = abi.gstreamer()
        except OSError as error:
            raise InputError(text, f"GStreamer is not installed: sudo apt install {_PACKAGES}") from error
        self._pipeline = gst.gst_object_ref_sink(self._parse())
        self._sink = gst.gst_bin_get_by_name(self._pipeline, SINK.encode())
        self._bus = gst.gst_element_get_bus(self._pipeline)
        self._clock = gst.gst_system_clock_obtain()
        try:
            self._play()
        except BaseException:
            self.close()
            raise

    @property
    def base_time_ns(self) -> int:
        """The monotonic time from which running times count."""
        return int(self._gst.gst_element_get_base_time(self._pipeline))

    def pull(self, timeout_s: float) -> int | None:
        """The oldest `GstSample`, which the caller then owns."""
        if sample := self._gst.gst_app_sink_try_pull_sample(self._sink, round(timeout_s * 1e9)):
            return int(sample)
        return None

    def check(self, has_more: bool) -> None:
        """Raises InputError if the pipeline has failed or ended. It also empties the bus, which would grow."""
        ended = not has_more and self._gst.gst_app_sink_is_eos(self._sink)
        if message := self._gst.gst_bus_pop_filtered(self._bus, abi.MESSAGE_ERROR):
            raise InputError(self._text, self._explain(message))
        if ended:
            raise InputError(self._text, "the pipeline has ended")

    def close(self) -> None:
        self._gst.gst_element_set_state(self._pipeline, abi.STATE_NULL)
        for each in (self._clock, self._bus, self._sink, self._pipeline):
            self._gst.gst_object_unref(each)

    def _parse(self) -> int:
        if converter := self._gst.gst_element_factory_find(NVIDIA_CONVERTER.encode()):
            self._gst.gst_object_unref(converter)
        try:
            words = [os.fsencode(word) for word in launch_arguments(self._text, bool(converter))]
        except ValueError as error:
            raise InputError(self._text, f"not a pipeline: {str(error).lower()}") from error
        failure = POINTER(abi.GError)()
        arguments = (c_char_p * (len(words) + 1))(*words)
        pipeline = self._gst.gst_parse_launchv_full(arguments, None, abi.PARSE_FLAG_FATAL_ERRORS, byref(failure))
        if not pipeline:
            raise InputError(self._text, f"GStreamer refuses the pipeline: {self._take_text(failure)}")
        return int(pipeline)

    def _play(self) -> None:
        gst = self._gst
        gst.gst_pipeline_use_clock(self._pipeline, self._clock)
        change = gst.gst_element_set_state(self._pipeline, abi.STATE_PAUSED)
        if change == abi.STATE_CHANGE_NO_PREROLL:  # live, so frames are wanted as soon as they come
            gst.gst_util_set_object_arg(self._sink, b"sync", b"false")
        if change != abi.STATE_CHANGE_FAILURE:
            change = gst.gst_element_set_state(self._pipeline, abi.STATE_PLAYING)
        if change == abi.STATE_CHANGE_FAILURE:
            self.check(has_more=True)
            raise InputError(self._text, "the pipeline does not start")

    def _explain(self, message: int) -> str:
        """The last line of the details has the cause behind such errors as "Internal data stream error"."""
        failure, details = POINTER(abi.GError)(), c_void_p()
        self._gst.gst_message_parse_error(message, byref(failure), byref(details))
        lines = ctypes.string_at(details).decode(errors="replace").splitlines()[1:] if details else []
        self._gst.g_free(details)
        self._gst.gst_mini_object_unref(message)
        text = " ".join([self._take_text(failure), *lines[-1:]])
        return f"the elements agree on no format, size and rate: {text}" if "not-negotiated" in text else text

    def _take_text(self, failure: Any) -> str:
        if not failure:
            return "no reason given"
        text: str = failure.contents.message.decode(errors="replace")
        self._gst.g_error_free(failure)
        return text
