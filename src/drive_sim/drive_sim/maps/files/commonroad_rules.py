"""CommonRoad's traffic signs and lights."""

from itertools import accumulate, groupby
from xml.etree.ElementTree import Element

from drive_sim.maps.files.elements import MapError, by_id, number, referred
from lanestack_core.lane_graph import Control, Signal

# The numbers of these signs in the countries that the format knows. The last is Greek, and begins with a rho.
_LIMIT_SIGNS = ("274", "274.1", "R2-1", "r301", "3.24", "R15", "C43", "B14", "B31", "Ρ-32")
_STOP_SIGNS = {"206", "R1-1", "R1-3", "r2"}
_YIELD_SIGNS = {"205", "R1-2", "r1"}
_COLOURS = ("red", "redYellow", "green", "yellow", "inactive")


class Rules:
    def __init__(self, root: Element) -> None:
        self._root = root
        self._elements = {kind: by_id(root.findall(kind)) for kind in ("trafficSign", "trafficLight")}

    def speed_limit_mps(self, lanelet: Element) -> float | None:
        limits = [(lanelet, "speedLimit", limit.text) for limit in lanelet.findall("speedLimit")]
        for sign in self._of(lanelet, "trafficSign"):
            for part in sign.findall("trafficSignElement"):
                # A zone's sign may have no value.
                if _name(part) in _LIMIT_SIGNS and (value := part.findtext("additionalValue", "").strip()):
                    limits.append((sign, "additionalValue", value))
        return min((number(*limit, low=0.1, high=1000) for limit in limits), default=None)

    def control(self, lanelet: Element) -> tuple[Control, Signal | None]:
        """A lanelet has one signal: of several lights, the one for going straight on."""
        lights = [light for light in self._of(lanelet, "trafficLight") if _is_on(light)]
        if lights:
            return "signal", self._signal(max(lights, key=_is_for_straight_on))
        names = {
            _name(part) for sign in self._of(lanelet, "trafficSign") for part in sign.findall("trafficSignElement")
        }
        return "stop" if names & _STOP_SIGNS else "yield" if names & _YIELD_SIGNS else "none", None

    def _of(self, lanelet: Element, kind: str) -> list[Element]:
        known = self._elements[kind]
        return [known[referred(lanelet, reference, kind, known)] for reference in lanelet.iter(f"{kind}Ref")]

    def _signal(self, light: Element) -> Signal:
        """Its longest green and the yellow after it. At all other times it is red."""
        step_s = number(self._root, "timeStepSize", self._root.get("timeStepSize"), 1e-6)
        phases = [
            (_colour(light, phase), step_s * number(light, "duration", phase.findtext("duration"), 1))
            for phase in light.findall("cycle/cycleElement")
        ]
        cycle_s = sum(duration_s for _, duration_s in phases)
        # Twice round, since a green may run over the end of the cycle.
        runs = [(colour, sum(s for _, s in run)) for colour, run in groupby(phases * 2, lambda phase: phase[0])]
        offset_s = step_s * number(light, "timeOffset", light.findtext("cycle/timeOffset", "0"))
        starts_s = list(accumulate((duration_s for _, duration_s in runs), initial=offset_s))
        greens = [index for index, (colour, _) in enumerate(runs) if colour == "green"]
        if not greens:
            return Signal(cycle_s, 0.0, 0.0, 0.0)
        index = max(greens, key=lambda index: round(runs[index][1], 6))
        following, following_s = runs[(index + 1) % len(runs)]
        amber_s = following_s if following == "yellow" else 0.0
        return Signal(cycle_s, starts_s[index] % cycle_s, min(runs[index][1], cycle_s), amber_s)


def _name(sign_part: Element) -> str:
    return sign_part.findtext("trafficSignID", "").strip()


def _colour(light: Element, phase: Element) -> str:
    if (colour := phase.findtext("color", "").strip()) not in _COLOURS:
        raise MapError(light, f"color must be one of {', '.join(_COLOURS)}, found {colour!r:.40}")
    return colour


def _is_on(light: Element) -> bool:
    colours = {_colour(light, phase) for phase in light.findall("cycle/cycleElement")}
    return light.findtext("active", "true").strip() not in ("false", "0") and bool(colours - {"inactive"})


def _is_for_straight_on(light: Element) -> bool:
    return light.findtext("direction", "all").strip() not in ("left", "right", "leftRight")
