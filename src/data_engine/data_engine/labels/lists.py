"""The lists that training reads. They follow from the drives' labels and the verdicts, and are written anew."""

from collections import Counter
from contextlib import ExitStack
from itertools import groupby
from pathlib import Path

from bev_fusion.learned.training.recorded.format import DRIVE_FILE, LIST_FILE
from data_engine.labels.folder import DRIVES, MANIFEST, LabelFolder, Manifest
from data_engine.labels.formats import culane_entry, tusimple_line
from lanestack_core.output_folder import staged_output

LISTS = ("list/train.txt", "list/train_gt.txt", "label_data_model_labelled.json", LIST_FILE)
_COUNTS = ("pictures", "lanes", "boxes", "doubtful", "accepted", "rejected", "lane_pictures", "bev_instants")


def publish(out: Path, min_confidence: float | None = None) -> dict[str, int]:
    """Returns how many there are of each thing. An instant is fit for the BEV network if all its pictures are."""
    folder, counts = LabelFolder(out, min_confidence), Counter(dict.fromkeys(_COUNTS, 0))
    (out / "list").mkdir(exist_ok=True)
    with staged_output(out, [*LISTS, MANIFEST], overwrite=True) as staging, ExitStack() as stack:
        (staging / "list").mkdir()
        culane, culane_gt, tusimple, bev = (
            stack.enter_context((staging / name).open("w", encoding="utf-8")) for name in LISTS
        )
        for (drive, instant), frames in groupby(folder.frames(), lambda frame: (frame.drive, frame.instant)):
            all_fit = True
            for frame in frames:
                verdict, is_fit = folder.verdict(frame), folder.is_fit(frame)
                all_fit &= is_fit
                counts.update(pictures=1, lanes=len(frame.lanes), boxes=len(frame.boxes or ()))
                counts.update(accepted=verdict == "accept", rejected=verdict == "reject")
                counts.update(doubtful=verdict == "undecided" and not is_fit, lane_pictures=is_fit and frame.along_road)
                if is_fit and frame.along_road:
                    print(f"/{frame.picture}", file=culane)
                    print(culane_entry(frame), file=culane_gt)
                    print(tusimple_line(frame), file=tusimple)
            if all_fit:
                counts["bev_instants"] += 1
                print(f"{DRIVES}/{drive}/{DRIVE_FILE} {instant}", file=bev)
        manifest = Manifest(min_confidence=folder.min_confidence, counts={"drives": len(folder.drives), **counts})
        (staging / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", encoding="utf-8")
    return manifest.counts
