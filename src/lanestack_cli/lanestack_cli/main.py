"""The `lanestack` command."""

import sys

import typer

from lanestack_cli.commands import (
    bench,
    demo,
    detect,
    doctor,
    evaluate,
    explain,
    label,
    label_objects,
    mapping,
    mine,
    model,
    plan,
    rig,
    run,
    sim,
    train,
    view,
    world,
)
from lanestack_cli.console import say
from lanestack_core.errors import InputError

app = typer.Typer(
    help="Camera frames in; lanes, a bird's-eye view and a planned trajectory out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(run.run)
app.command()(sim.sim)
app.command()(plan.plan)
app.command()(explain.explain)
app.command()(detect.detect)
app.command()(mapping.reconstruct)
app.command("map")(mapping.build_map)
app.command()(label.label)
app.command()(label_objects.label_objects)
app.command()(label.review)
app.command()(mine.mine)
app.command()(mine.retrain)
app.command()(view.view)
app.command()(doctor.doctor)
app.add_typer(model.app, name="model")
app.add_typer(rig.app, name="rig")
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="eval")
app.add_typer(bench.app, name="bench")
app.add_typer(world.app, name="world")


def main() -> None:
    """Whatever the user can fix ends with one line and status 2."""
    try:
        sys.exit(app(prog_name="lanestack", standalone_mode=False))
    except typer.TyperException as error:
        cause = error.format_message()  # empty where the help has been shown in its place
    except InputError as error:
        cause = str(error)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if cause:
        say(f"lanestack: {cause}")
    sys.exit(2)
