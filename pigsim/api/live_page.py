"""`pigsim.live_page`."""

from contextlib import AbstractContextManager

from pigsim.edge.outputs.monitor import Monitor
from pigsim.web.address import Address
from pigsim.web.live import serving_live


def live_page(host: str = "127.0.0.1", port: int = 8080) -> AbstractContextManager[Monitor]:
    """Serve the live page and its API until the block ends. Port 0 takes any free one.

    Give the block's value to `Outputs` as `page`. Its `url` is where the page is. Any host but
    loopback needs a token in the environment variable PIGSIM_TOKEN.
    """
    return serving_live(Address(host, port))
