"""Runs a round from the command line."""

import logging
import sys
from collections.abc import Callable

import typer

from pigsim.counting.errors import InputError


def run_round(main: Callable[..., None]) -> None:
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        typer.run(main)
    except InputError as error:
        logging.error("%s", error)
        sys.exit(2)
