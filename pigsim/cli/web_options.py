"""Options of the commands that serve a page."""

from typing import Annotated

from pigsim.cli.options import option

Host = Annotated[
    str,
    option(
        "The address to listen on; 0.0.0.0 is all. Any but loopback needs PIGSIM_TOKEN.",
        "ADDRESS",
        rich_help_panel="Page",
    ),
]
Port = Annotated[
    int, option("The port to listen on; 0 takes any free one.", "N", rich_help_panel="Page")
]
