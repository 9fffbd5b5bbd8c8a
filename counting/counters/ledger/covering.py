"""How much of a pig is covered, such as by a board, judged by the fullest box that it has had.

A covered box shrinks along one axis. That of a pig that moves away shrinks along both, and that of
a pig that turns gains along one axis what it loses along the other.
"""

from pigsim.counting.compiled import inline_kernel
from pigsim.counting.counters.ledger.state import LedgerState
from pigsim.counting.kernel_stages import Record

_FADING = 0.15  # of the distance from where it had that box, since its shape changes as it walks
_MOST_OF_USUAL = 1.15  # a box that is larger still may be on two pigs
_TURNED = 1.2  # of the full box along one axis: no cover makes a box grow


@inline_kernel
def note_size(piece: Record) -> None:
    """Take a piece's size as its full one, if that is smaller or has faded."""
    full, width, height = piece["full"], piece["width"], piece["height"]
    if width + height >= _faded_px(piece, full):
        full["x"], full["y"], full["width"], full["height"] = piece["x"], piece["y"], width, height


@inline_kernel
def inherit_size(before: Record, after: Record) -> None:
    old, new = before["full"], after["full"]
    if _faded_px(after, old) > _faded_px(after, new):
        new["x"], new["y"], new["width"], new["height"] = (
            old["x"],
            old["y"],
            old["width"],
            old["height"],
        )


@inline_kernel
def _faded_px(piece: Record, full: Record) -> float:
    moved_px = abs(piece["x"] - full["x"]) + abs(piece["y"] - full["y"])
    return float(full["width"] + full["height"] - _FADING * moved_px)


@inline_kernel
def covered_px(
    state: LedgerState, piece: Record, width: float, height: float, trust: float
) -> tuple[float, float]:
    """What a box lacks of a piece's full width and height, or of the share `trust` of them."""
    share = trust * (1 - state.constants[0].weighing.shrunk_share)
    full, herd = piece["full"], state.herd[0]
    full_px = min(_faded_px(piece, full), _MOST_OF_USUAL * (herd["width"] + herd["height"]))
    lost_px = share * full_px - width - height
    if lost_px <= 0 or max(width / full["width"], height / full["height"]) > _TURNED:
        return 0.0, 0.0
    aspect = full["width"] / full["height"]
    return (
        min(max(share * height * aspect - width, 0.0), lost_px),
        min(max(share * width / aspect - height, 0.0), lost_px),
    )
