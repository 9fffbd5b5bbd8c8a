"""A crowd that shares no code with the simulator, to check that a counter is not fitted to that.

Pigs are points that repel each other softly, so their boxes overlap far more than solid bodies
allow. Some turn back within the stream. Boxes are lost in spells. Lengths are in pigs.
"""

import numba
import numpy as np

from pigsim.counting.gate import Gate
from pigsim.counting.tables import NO_ID, Detections, Frames, Tracks
from pigsim.sim.clip import Clip
from pigsim.sim.truth import true_crossings

STEP_S = 1 / 60
PIG_PX = 160
SLIMNESS = 0.36


@numba.njit
def _walk(rng, frames, steps, view, wide, speed, arrivals, firmness, turning):
    """Rows of frame, pig, x, y and heading."""
    most = 400
    x, y, heading, size = np.zeros(most), np.zeros(most), np.zeros(most), np.zeros(most)
    vx, vy, own, wander = np.zeros(most), np.zeros(most), np.zeros(most), np.zeros(most)
    back_until, rest_until, pig = np.zeros(most), np.zeros(most), np.zeros(most)
    rows = []
    live, born, surge = 0, 0, 0.0
    for step in range(frames * steps):
        now = step * STEP_S
        surge += -surge * STEP_S / 3 + 0.35 * np.sqrt(2 * STEP_S / 3) * rng.normal()
        if live < most and now < frames * steps * STEP_S - 8 and rng.random() < arrivals * STEP_S:
            born += 1
            x[live], y[live], pig[live] = -1.5, rng.uniform(0.2, wide - 0.2), born
            own[live], size[live] = speed * np.exp(0.2 * rng.normal()), rng.uniform(0.88, 1.12)
            vx[live], vy[live], heading[live], wander[live] = own[live], 0, 0, 0
            back_until[live] = rest_until[live] = 0
            live += 1
        for i in range(live):
            if rng.random() < turning * STEP_S and now > back_until[i]:
                back_until[i] = now + rng.uniform(1.5, 6)
            if rng.random() < 0.03 * STEP_S:
                rest_until[i] = now + rng.uniform(0.3, 3)
            wander[i] += -wander[i] * STEP_S + 0.3 * np.sqrt(2 * STEP_S) * rng.normal()
            aim = wander[i] + (np.pi if now < back_until[i] else 0.0)
            off = (aim - heading[i] + np.pi) % (2 * np.pi) - np.pi
            heading[i] += min(max(4 * off, -3.5), 3.5) * STEP_S
            pace = own[i] * np.exp(surge) * max(np.cos(off), 0.15) * (now > rest_until[i])
            want_x, want_y = pace * np.cos(heading[i]), pace * np.sin(heading[i])
            for j in range(live):
                dx, dy = x[i] - x[j], y[i] - y[j]
                if j != i and abs(dx) < 0.9:
                    apart = np.sqrt((dx / 0.85) ** 2 + (dy / 0.4) ** 2) + 1e-6
                    push = firmness * max(1 - apart, 0.0) / apart
                    want_x, want_y = want_x + 0.6 * push * dx, want_y + 2.5 * push * dy
            want_y += 12 * (max(0.2 - y[i], 0.0) - max(y[i] - wide + 0.2, 0.0))
            vx[i] += (want_x - vx[i]) * STEP_S / 0.2
            vy[i] += (want_y - vy[i]) * STEP_S / 0.2
        for i in range(live - 1, -1, -1):
            x[i], y[i] = x[i] + vx[i] * STEP_S, y[i] + vy[i] * STEP_S
            if step % steps == 0:
                rows.append((float(step // steps), pig[i], x[i], y[i], heading[i], size[i]))
            if not -3 < x[i] < view + 1:
                live -= 1
                for column in (x, y, heading, size, vx, vy, own, wander):
                    column[i] = column[live]
                for column in (back_until, rest_until, pig):
                    column[i] = column[live]
    return np.array(rows)


@numba.njit
def _spells(rng, pig, step_s, share, mean_s):
    """For rows in order of time, whether each one's pig is in a spell."""
    is_on, rows = np.zeros(pig.max() + 1, np.bool_), np.zeros(len(pig), np.bool_)
    for row in range(len(pig)):
        if rng.random() > np.exp(-step_s / (mean_s * (1 - share))):
            is_on[pig[row]] = rng.random() < share
        rows[row] = is_on[pig[row]]
    return rows


def loose_crowd(seed, fps=None, lost_share=0.14, duration_s=30):
    """A clip of detections, whose `perfect` tracks can be counted too."""
    rng = np.random.default_rng(seed)
    drawn_fps = int(rng.choice([5, 6, 10, 12, 15, 20, 30]))
    fps = fps or drawn_fps
    view, wide, speed = rng.uniform(3, 7), rng.uniform(1.2, 2.4), rng.uniform(0.6, 1.6)
    arrivals = rng.uniform(2.5, 5) * wide * speed
    frames, firmness, turning = duration_s * fps, rng.uniform(0.4, 1.8), rng.uniform(0, 0.06)
    rows = _walk(
        rng, frames, round(1 / (fps * STEP_S)), view, wide, speed, arrivals, firmness, turning
    )
    size_px = round(view * PIG_PX), round((wide + 0.4) * PIG_PX)
    gate = Gate.across(size_px, fps, (size_px[0] / 2, size_px[1], size_px[0] / 2, 0))

    along, aside = np.cos(rows[:, 4]), np.sin(rows[:, 4])
    half = np.column_stack((np.hypot(along, SLIMNESS * aside), np.hypot(aside, SLIMNESS * along)))
    half, centre = half * rows[:, 5:] * PIG_PX / 2, (rows[:, 2:4] + (0, 0.2)) * PIG_PX
    boxes = np.clip(np.hstack((centre - half, centre + half)), 0, size_px * 2)
    is_seen = (boxes[:, 2:] - boxes[:, :2]).min(axis=1) > 0.2 * PIG_PX
    frame, pig = rows[is_seen, :2].T.astype(int)
    boxes = boxes[is_seen]

    def frames_of(frame):
        return Frames.steady(fps, np.bincount(frame, minlength=frames))

    def noisy(boxes, share):
        sides = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
        return np.clip(boxes + share * sides * rng.uniform(-1, 1, boxes.shape), 0, size_px * 2)

    perfect = Tracks(frames_of(frame), boxes, np.ones(len(pig)), pig)
    is_kept = ~_spells(rng, pig, 1 / fps, lost_share, rng.uniform(0.2, 0.8))
    is_doubled = _spells(rng, pig, 1 / fps, 0.01, 0.2)
    ghosts = rng.integers(len(pig), size=len(pig) // 200)
    source = np.concatenate((is_kept.nonzero()[0], is_doubled.nonzero()[0]))
    found = np.vstack(
        (
            noisy(boxes[is_kept], rng.uniform(0.03, 0.1)),
            noisy(boxes[is_doubled], 0.2),
            boxes[ghosts],
        )
    )
    frame = np.concatenate((frame[source], rng.integers(frames, size=len(ghosts))))
    pig = np.concatenate((pig[source], np.full(len(ghosts), NO_ID)))
    score = rng.beta(2, 3, len(pig))
    score[: is_kept.sum()] = rng.beta(8, 2, is_kept.sum())
    order = np.lexsort((-score, frame))
    observed = Detections(frames_of(frame), found[order], score[order])
    truth = true_crossings(gate, perfect)
    return Clip("loose crowd", seed, gate, truth, observed, perfect, pig[order])
