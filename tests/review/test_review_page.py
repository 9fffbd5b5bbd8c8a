"""A rendered clip with planted miscounts is reviewed to its true total in Chromium."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from browsers import DESKTOP, PHONE
from reviews import reviewing

import pigsim
from pigsim.counting.doubt import Doubt
from pigsim.counting.gate import Gate
from pigsim.counting.stages import Counter
from pigsim.counting.tables import FORWARD, Detections, Frames
from pigsim.reviewing.saved_boxes import BoxFacts, save_boxes
from pigsim.reviewing.stored_arrays import fingerprint

SIZE, FPS, SHRINK = (480, 270), 10, 4
LEFT, RIGHT, SHIFT, TAB = "\ue012\ue014\ue008\ue004"
VIDEO = "<img src=x> & ramp.mp4"


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Its first and fifth pigs have no boxes, and its second and fourth have a phantom twin."""
    settings = {"duration_s": 9, "camera.fps": FPS, "herd.pigs_in_view": 4}
    clip = pigsim.simulate(pigsim.Scenario(), 0, settings=settings)
    truth, perfect = clip.truth, clip.perfect
    assert truth.forward == len(truth) >= 5
    order = np.argsort(truth.time_s)
    pigs, times_s = truth.pig_id[order], truth.time_s[order]
    seen = np.flatnonzero(~np.isin(perfect.track_id, pigs[[0, 4]]))
    twins = np.flatnonzero(np.isin(perfect.track_id, pigs[[1, 3]]))
    xyxy_px = np.concatenate((perfect.xyxy_px[seen], perfect.xyxy_px[twins] + (600, 0, 600, 0)))
    frame = perfect.frames.position_of_rows()[np.concatenate((seen, twins))]
    frames = Frames.steady(FPS, np.bincount(frame, minlength=len(perfect.frames)))
    boxes = Detections(frames, xyxy_px[np.argsort(frame)] / SHRINK, np.full(len(frame), 0.9))
    video = tmp_path_factory.mktemp("planted") / VIDEO
    pigsim.write_video(clip, video, size=SIZE)
    save_boxes(video, BoxFacts(fingerprint(video), Gate.across(SIZE, FPS)), boxes)
    with reviewing([video]):
        return video.parent, truth.forward, times_s.tolist()


class Hand:
    """Does each thing by pointer, which is a mouse or a finger, or else by its key."""

    def __init__(self, screen, by_keys):
        self.screen, self.by_keys = screen, by_keys

    def do(self, button, key):
        self.screen.keys(key) if self.by_keys else self.screen.press(button)

    def shorten_line(self):
        """To the left third, beside the corridor."""
        if not self.by_keys:
            return self.screen.drag("#stage", (0.985, 1 / 3), (0.6, 1 / 3), (0.3, 1 / 3))
        self.focus("#end-handle")
        return self.screen.one("#end-handle").send_keys(SHIFT, LEFT * 14)

    def focus(self, selector):
        for _ in range(30):
            if self.screen.browser.switch_to.active_element == self.screen.one(selector):
                return
            self.screen.keys(TAB)
        pytest.fail(f"the Tab key never reaches {selector}")

    def push(self, selector):
        """A button that has no key of its own."""
        if self.by_keys:
            self.focus(selector)
        self.do(selector, "\n")

    def until_forward(self, total):
        self.screen.until(lambda: self.screen.text("#totals dd") == str(total))

    def until_rest(self):
        self.screen.until(lambda: self.screen.text("#play") == "Play")


@pytest.mark.parametrize(
    ("device", "by_keys"),
    [(DESKTOP, False), (DESKTOP, True), (PHONE, False)],
    ids=["mouse", "keyboard", "touch"],
)
def test_a_clip_is_reviewed_to_its_true_total_and_then_guarded(
    planted, screen, cli, tmp_path, monkeypatch, device, by_keys
):
    folder, true_total, times_s = planted
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    # The counter doubts the first two miscounts and, slightly, a sound crossing.
    doubts = [
        Doubt(at_s - 0.2, at_s + 0.2, "planted", severity, at_s, -1, FORWARD, is_counted)
        for at_s, severity, is_counted in (
            (times_s[0], 0.5, False),
            (times_s[1], 0.9, True),
            (times_s[2], 0.01, True),
        )
    ]
    monkeypatch.setattr(Counter, "take_doubts", lambda self: doubts)
    hand = Hand(screen, by_keys)
    with reviewing([VIDEO], counter="hmtc") as served:
        screen.open(served.url, device)
        hand.until_forward(true_total)  # the four miscounts cancel
        assert screen.text("#video") == VIDEO
        screen.one("#speed option:last-child").click()
        screen.browser.execute_script("document.activeElement.blur()")

        hand.do("#to-doubts", "2")
        assert "really cross forward" in screen.text("#question")
        hand.do("#yes", "y")
        screen.until_text("#question", "without being counted")
        hand.do("#undo", "u")
        screen.until_text("#question", "really cross forward")
        hand.do("#no", "n")
        hand.until_forward(true_total - 1)

        hand.do("#to-line", "1")
        hand.shorten_line()
        hand.until_forward(0)
        hand.push("#other-lines button")
        hand.until_forward(true_total - 1)

        hand.do("#to-doubts", "2")
        screen.until_text("#question", "without being counted")
        hand.do("#yes", "y")
        screen.until_text("#question", "What is left is slight: 1 doubt")
        hand.push("#ask-slight")
        screen.until_text("#question", "really cross forward")
        hand.do("#yes", "y")
        screen.until_text("#question", "Every doubt is decided")
        assert screen.fits()

        hand.do("#to-pass", "3")
        hand.do("#watch", " ")
        screen.until_text("#pass-title", "done")
        hand.until_rest()
        twice = "#crossings li:nth-child(6)"  # the fourth pig's twin
        if by_keys:
            screen.keys("j" * (true_total - 4), "r")
        else:
            screen.press(f"{twice} .seek")
            screen.until(lambda: screen.all(f"{twice}[aria-current=true]"))
            screen.press(f"{twice} .reject")
        hand.until_forward(true_total - 1)
        for _ in range(round((times_s[4] - times_s[3]) * FPS / 2)):
            hand.do("#step-on", RIGHT)
        hand.do("#add-forward", "f")
        hand.until_forward(true_total)
        screen.until_text("#accuracy", f"on the {true_total} crossings watched")
        assert screen.errors() == []
        screen.close()

    marks = f"{VIDEO}.marks.csv"
    statuses = Path(marks).read_text()
    assert (statuses.count("\nforward"), statuses.count("\nnot forward")) == (true_total, 2)
    assert cli("check", marks, "--counter", "hmtc", "--update").status == 0
    assert cli("check").status == 0
    assert cli("check", "--counter", "hmtc:confirm_frames=60").status == 1
