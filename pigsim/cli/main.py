"""The entry point: finds the commands, and turns bad input into one message and exit status 2."""

import importlib
import io
import os
import pkgutil
import sys
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from pigsim.cli import commands, options
from pigsim.cli.early_exit import VERDICT_COMMANDS, go_on_in_a_child
from pigsim.cli.option_groups import with_groups_spread
from pigsim.cli.output import without_controls
from pigsim.counting.errors import InputError, StageFailure
from pigsim.outputs.guard import command_outputs

_EXTRA_OF_MODULE = {
    **dict.fromkeys(
        ("av", "cv2", "defusedxml", "onnxruntime", "openvino", "psutil", "yaml"), "video"
    ),
    **dict.fromkeys(("starlette", "uvicorn"), "video"),
    **dict.fromkeys(("onnx", "torch", "torchvision", "ultralytics"), "train"),
    **dict.fromkeys(("huggingface_hub", "transformers"), "train"),
    **dict.fromkeys(("cuda", "onnxslim", "tensorrt"), "tensorrt"),
    **dict.fromkeys(("dask", "distributed"), "cluster"),
}


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("pigsim"))
        raise typer.Exit


def _pigsim(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Simulate a pig corridor with exact truth, test counters on it, and count real video."""


class _PlainHelp:
    """Typer shows Python's types: `--counter <list[str]>`, and a flag as `--update <bool>`."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if parameter.param_type_name == "option" and parameter.metavar is None:
                word = parameter.opts[0].rpartition("-")[2].upper()
                parameter.metavar = "" if parameter.is_flag else word
        return parameters


def _of_every_command(
    force: Annotated[
        bool, typer.Option("--force", help="Let an output replace a file that is not pigsim's.")
    ] = False,
) -> None:
    pass


class _Command(_PlainHelp, TyperCommand):
    """Adds --force, and refuses an option that is repeated, of which Typer would keep the last."""

    def __init__(self, *arguments: Any, **details: Any) -> None:
        super().__init__(*arguments, **details)
        self.params = [*self.params, *_shared_parameters()]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, typed = self.make_parser(ctx).parse_args(list(args))
        uses = Counter(each for each in typed if each.param_type_name == "option")
        ctx.meta[options.GIVEN] = {option.opts[0] for option in uses}
        for option, times in uses.items():
            if times > (len(set(values[option.name])) if option.multiple else 1):
                names = " or ".join([*option.opts, *option.secondary_opts])
                same = " with the same value" * option.multiple
                raise InputError(f"{names} is given more than once{same}. Keep one.")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        with command_outputs(ctx.meta.get(options.WRITTEN, ()), force=ctx.params.pop("force")):
            return super().invoke(ctx)


@cache
def _shared_parameters() -> list[Any]:
    app = typer.Typer(add_completion=False)
    app.command()(_of_every_command)
    return typer.main.get_command(app).params


class _Commands(_PlainHelp, TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except Exception as error:
            if hasattr(error, "message"):  # a usage error, which quotes the arguments
                error.message = _without_passwords(ctx.obj or (), str(error.message))
            raise


def _without_passwords(arguments: Sequence[str], message: str) -> str:
    from pigsim.edge.sources.addresses import without_passwords_of

    return without_passwords_of(arguments, message)


def _missing(error: ImportError) -> str:
    extra = _EXTRA_OF_MODULE.get(str(error.name).partition(".")[0])
    if isinstance(error, ModuleNotFoundError) and extra is not None:
        return f'this needs the {extra} extra. In pigsim\'s folder: pip install ".[{extra}]"'
    if "libGL.so" in str(error):
        return (
            "the installed OpenCV needs libGL. Install that, or the build without windows: "
            "pip install --force-reinstall --no-deps opencv-python-headless"
        )
    return f"a library cannot be loaded: {error}. Repair or reinstall it."


def build_app() -> typer.Typer:
    """The application. A command module defines `command`, or a Typer `app`, and its `PANEL`."""
    app = typer.Typer(
        cls=_Commands,
        callback=_pigsim,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        if hasattr(module, "app"):
            for command in module.app.registered_commands:
                command.cls = _Command
            app.add_typer(module.app, name=found.name, cls=_Commands, rich_help_panel=module.PANEL)
        else:
            register = app.command(found.name, cls=_Command, rich_help_panel=module.PANEL)
            register(with_groups_spread(module.command))
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit with its status."""
    given = sys.argv[1:] if arguments is None else arguments
    if arguments is None and given and given[0] in VERDICT_COMMANDS and hasattr(os, "fork"):
        go_on_in_a_child()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may have letters that a log cannot
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        build_app()(arguments, prog_name="pigsim", obj=given)
    except InputError as error:
        problem = str(error)
    except StageFailure as failure:
        print(without_controls(f"pigsim: {failure}"), file=sys.stderr)
        sys.exit(1)
    except OSError as error:  # such as a full disk behind standard output
        problem = str(error)
    except UnicodeEncodeError:
        problem = "the name of a file or folder is not UTF-8, so no report can hold it. Rename it."
    except MemoryError:
        problem = "out of memory. Give a smaller input, or fewer --workers."
    except ImportError as error:
        problem = _missing(error)
    print(without_controls(f"pigsim: {_without_passwords(given, problem)}"), file=sys.stderr)
    sys.exit(2)
