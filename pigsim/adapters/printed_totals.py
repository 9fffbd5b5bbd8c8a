"""The totals in what a program or a script printed, among whatever else it logs."""

import json
import re
from contextlib import suppress

import numpy as np

from pigsim.adapters.watchdog import shortened
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.supports import Totals
from pigsim.counting.tables import BACKWARD, FORWARD, NO_ID, Crossings

_WHOLE = r"\d{1,9}\b(?![.,]\d{3}\b|\.\d)"
_NUMBERS = {"forward": _WHOLE, "backward": _WHOLE, "net": f"[+-]?{_WHOLE}"}
_SIGN = r"""(?:[ _](?:count|total))?["']?[ \t]*[:=]?[ \t]*"""
_LABELLED = {
    word: re.compile(rf"\b{word}{_SIGN}({number})", re.IGNORECASE)
    for word, number in _NUMBERS.items()
}
# These say too little to be told from a log, unless they are all of the last line.
_PAIRS = re.compile(
    rf"(\d{{1,9}})\s*[ ,;/\t]\s*(\d{{1,9}})|in{_SIGN}(\d{{1,9}})\W+out{_SIGN}(\d{{1,9}})",
    re.IGNORECASE,
)
_NET = re.compile(
    r"(?:(?:total|final|pigs?|count|counted)\b[\s:=]*){0,3}([+-]?\d{1,9})(?: pigs?)?", re.IGNORECASE
)
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_LONGEST_LINE = 1_000
_SHOWN_ENDING = 160  # characters
_USUAL_WORDING = (
    "`forward N backward M` or `net N`. For other wording, add it as in `:prints=Loaded {net} pigs`"
)


def totals_printed(output: str, errors: str = "", form: str | None = None) -> Totals:
    """From standard output, or else from the errors, where `logging` writes.

    `form` is the wording, such as "Loaded {net} pigs", if it is none of the usual ones.
    """
    pattern = pattern_of(form)
    output, errors = _COLOUR.sub("", output), _COLOUR.sub("", errors)
    if pattern is None:
        readings = [_in_json(output), _labelled(output), _on_last_line(output), _labelled(errors)]
    else:
        readings = [_in_form(pattern, text) for text in (output, errors)]
    for totals in readings:
        if totals is not None:
            return totals
    ending = shortened((output.strip() or errors)[-_SHOWN_ENDING:])
    wanted = f"`{form}`" if form else _USUAL_WORDING
    raise StageFailure(f"printed {ending!r}, and no {wanted}")


def pattern_of(form: str | None) -> re.Pattern[str] | None:
    if form is None:
        return None
    parts = re.split(r"\{(\w*)\}", form)
    if sorted(parts[1::2]) not in (["net"], ["backward", "forward"]):
        raise InputError(f"prints={form}: put in it {{forward}} and {{backward}}, or {{net}}.")
    parts[::2] = (r"\s*".join(map(re.escape, ["", *text.split(), ""])) for text in parts[::2])
    parts[1::2] = (rf"(?<![\d.])(?P<{word}>{_NUMBERS[word]})" for word in parts[1::2])
    return re.compile("".join(parts).removeprefix(r"\s*"))


def as_events(totals: Totals, time_s: float) -> Crossings:
    """Final totals, as the fewest events that give them, all at the end of the clip."""
    if isinstance(totals, int):
        totals = max(totals, 0), max(-totals, 0)
    direction = np.repeat([FORWARD, BACKWARD], totals)
    times_s = np.full(len(direction), time_s)
    return Crossings(times_s, times_s, direction, np.full(len(direction), NO_ID))


def last_line(text: str) -> str:
    return shortened(text.strip().rpartition("\n")[2])


def _in_form(pattern: re.Pattern[str], text: str) -> Totals | None:
    for match in list(pattern.finditer(text))[-1:]:
        if "net" in pattern.groupindex:
            return int(match["net"])
        return int(match["forward"]), int(match["backward"])
    return None


def _in_json(text: str) -> Totals | None:
    """An object's own totals, and not those of the parts within it."""
    with suppress(ValueError, TypeError, RecursionError):
        whole = json.loads(text)
        return _labelled(" ".join(f"{word} {whole[word]}" for word in _NUMBERS if word in whole))
    return None


def _labelled(text: str) -> Totals | None:
    forward, backward, net = (list(each.finditer(text))[-1:] for each in _LABELLED.values())
    if not (forward and backward):
        return int(net[0][1]) if net else None
    totals = int(forward[0][1]), int(backward[0][1])
    # Running totals may be logged now and then, and only the net total at the end.
    is_net_later = net and "\n" in text[max(forward[0].end(), backward[0].end()) : net[0].start()]
    is_stale = is_net_later and int(net[0][1]) != totals[0] - totals[1]
    return int(net[0][1]) if is_stale else totals


def _on_last_line(text: str) -> Totals | None:
    line = text.strip().rpartition("\n")[2].strip()[:_LONGEST_LINE]
    if pair := _PAIRS.fullmatch(line):
        forward, backward = map(int, filter(None, pair.groups()))
        return forward, backward
    return int(net[1]) if (net := _NET.fullmatch(line)) else None
