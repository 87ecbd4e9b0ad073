"""From episodes and recordings to a model."""

from collections.abc import Callable, Sequence

from lanestack_cli.commonroad import Scenario
from lanestack_cli.planner_training.drives import FIRST_TRAINING_SEED, SUITES
from lanestack_cli.planner_training.examples import Examples
from lanestack_cli.planner_training.fitting import fit
from lanestack_cli.planner_training.lessons import lessons
from planner.learned.model import WIDTHS, Model, ModelCard

MAX_EPISODES = 10_000

_VARIANTS = 6


def collect(episodes: int, recordings: Sequence[Scenario], seed: int, advance: Callable[[], None]) -> Examples:
    examples = Examples(seed)
    for _, problem in lessons(episodes, _first_seed(seed), recordings, examples, _VARIANTS, advance):
        examples.add_search(problem)
    return examples


def fit_model(examples: Examples, card: ModelCard, seed: int) -> Model:
    return Model(card, **{name: fit(name, examples.of(name), seed) for name in WIDTHS})


def describe(episodes: int, recordings: Sequence[Scenario], seed: int, credit: str, licence: str) -> ModelCard:
    simulated = f"{episodes} simulated episodes of {', '.join(SUITES)}, from seed {_first_seed(seed)}, model-labelled"
    recorded = f"{len(recordings)} CommonRoad recordings" * bool(recordings)
    data = "; ".join(filter(None, [simulated, recorded, " ".join(credit.split())]))
    return ModelCard(training_data=data, recordings=tuple(each.id for each in recordings), licence=licence)


def _first_seed(seed: int) -> int:
    return FIRST_TRAINING_SEED + seed * MAX_EPISODES
