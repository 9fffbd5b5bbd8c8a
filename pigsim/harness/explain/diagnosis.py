"""The slips in wrapping a counter that make nearly every count wrong."""

from pigsim.harness.scoring.score import Score


def likely_slip(name: str, score: Score) -> str | None:
    """What some totals say of how the counter was wrapped, if they say anything."""
    if score.required and score.forward == score.backward == 0:
        return (
            f"{name} counted nothing. Check the line, that it is read in pixels, and the class "
            "that is taken for pigs."
        )

    def gap(forward: int, backward: int) -> int:
        return abs(forward - score.required_forward) + abs(backward - score.required_backward)

    as_given = gap(score.forward, score.backward)
    if as_given > score.required / 2 and 4 * gap(score.backward, score.forward) < as_given:
        return (
            f"{name} seems to have its two totals swapped. Forward comes first, and is down the "
            "picture for a line drawn left to right. If it is made for pigs that walk up or to the "
            "left, add :supports.line=horizontal-up or vertical-left."
        )
    return None
