"""The folder that outlasts the rounds: the sets, every round's model and report, and the promoted model."""

from dataclasses import dataclass
from pathlib import Path

from data_engine.retraining.sets import SETS_FILE
from lane_perception.model_card import STARTER_MODEL
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

MODEL_FILE, OLD_MODEL_FILE, REPORT_FILE = "model.safetensors", "old.safetensors", "report.json"


@dataclass(frozen=True)
class Store:
    path: Path

    @property
    def promoted(self) -> Path:
        return self.path / MODEL_FILE

    def current_model(self, first: Path | None) -> Path:
        """The promoted one. Until there is one, `first` or else the starter."""
        if first and self.promoted.exists() and first.resolve() != self.promoted.resolve():
            raise InputError(first, f"{self.path} has a promoted model already: leave out --model, or use a new store")
        return self.promoted if self.promoted.exists() else first or STARTER_MODEL

    def next_round(self) -> Path:
        """A round that was interrupted has no report, and is done again."""
        done = [file.parent.name for file in self.path.glob(f"rounds/*/{REPORT_FILE}")]
        return self.path / "rounds" / f"{max(map(int, filter(str.isdecimal, done)), default=0) + 1:03}"

    def promote(self, round_folder: Path) -> None:
        """A running node never finds half a file. A model that was put in the store by hand is kept too."""
        if self.promoted.exists():
            write_atomically(round_folder / OLD_MODEL_FILE, self.promoted.read_bytes())
        write_atomically(self.promoted, (round_folder / MODEL_FILE).read_bytes())

    def check(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(self.path, "is a file, not a folder")
        if not (self.path / SETS_FILE).exists() and any(self.path.glob("[!.]*")):
            raise InputError(self.path, "is no store, and is not empty: choose a new folder")
