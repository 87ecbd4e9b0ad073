"""A pipeline as people type it, for gst-launch or for OpenCV, made to end in a sink that can be read."""

import re
import shlex

SINK = "lanestack_sink"
NVIDIA_CONVERTER = "nvvidconv"

_SINK_STAGE = ["appsink", f"name={SINK}", "max-buffers=2", "drop=true", "enable-last-sample=false"]
_TO_BGR = [["videoconvert"], ["video/x-raw,format={BGR,BGRx}"]]
_OUT_OF_NVMM = [[NVIDIA_CONVERTER], ["video/x-raw,format=BGRx"]]
_READ_AS_THEY_ARE = ("video/x-bayer", "image/jpeg")
_PROPERTY = re.compile(r"[\w:-]+=")
_CAPS = re.compile(r"(caps=)?((video|image)/.*)")
_CAPS_IN_CURLY_QUOTES = re.compile(r"[‘“]((?:video|image)/.*?)[’”]")  # as web pages show them

Stage = list[str]


def launch_arguments(text: str, has_nvidia_converter: bool) -> list[str]:
    """The words for `gst_parse_launchv`. Raises ValueError where a quote is left open or a stage is empty.

    Our sink takes the place of the first appsink, or else of a sink at the end, or else is added there. Of that
    sink's properties, only the caps are kept.
    """
    stages = _stages(text)
    if not all(stages):
        raise ValueError("an element is missing beside a !")
    names = [stage[0] for stage in stages]
    end = names.index("appsink") if "appsink" in names else len(stages) - names[-1].endswith("sink")
    before, after = stages[:end], stages[end + 1 :]
    properties, next_branch = _split_sink(stages[end]) if end < len(stages) else ([], [])
    before += [["capsfilter", word] for word in properties if word.startswith("caps=")]
    sink = _SINK_STAGE + (next_branch if after else [])
    whole = [*before, *_converters(before, has_nvidia_converter), sink, *after]
    return [word for stage in whole for word in ("!", *stage)][1:]


def _stages(text: str) -> list[Stage]:
    """Quotes group words as in a shell, but nothing is expanded. As in GStreamer, a ! in a value belongs to it."""
    text = _CAPS_IN_CURLY_QUOTES.sub(r"'\1'", re.sub(r"\\\r?\n", " ", text))
    words = [word.strip() for word in shlex.split(text)]
    while words and (words[0] in ("gst-launch-1.0", "") or words[0].startswith("-")):
        words.pop(0)
    stages: list[Stage] = [[]]
    for word in words:
        if word.startswith("-") and word.lstrip("-").isalpha():  # gst-launch takes its flags at the end too
            continue
        first, *rest = re.split(r"!$" if _PROPERTY.match(word) else "!", word)
        stages[-1].append(first)
        stages.extend([part] for part in rest)
    stages = [[word.strip() for word in stage if word.strip()] for stage in stages]
    return stages if stages[-1] or len(stages) == 1 else stages[:-1]


def _split_sink(sink: Stage) -> tuple[list[str], Stage]:
    """Its properties, and what follows them without a link, as the `t.` in `appsink drop=true t. ! queue`."""
    words = shlex.split(re.sub(r"\s*([=,])\s*", r"\1", shlex.join(sink[1:])))
    end = next((index for index, word in enumerate(words) if "=" not in word), len(words))
    return words[:end], words[end:]


def _converters(stages: list[Stage], has_nvidia_converter: bool) -> list[Stage]:
    """Going by the last stage that tells what the frames are, or in which memory."""
    for stage in reversed(stages):
        caps = next((found[2] for word in stage if (found := _CAPS.match(word))), None)
        if caps and caps.startswith(_READ_AS_THEY_ARE):
            return []
        if caps and "memory:NVMM" in "".join(stage):
            return _OUT_OF_NVMM
        if has_nvidia_converter and not caps and re.match(r"nv|\w*decodebin", stage[0]):
            return _OUT_OF_NVMM
        if caps or re.match(r"videoconvert|\w*(dec|2rgb|decodebin3?)$", stage[0]):
            break
    return _TO_BGR
