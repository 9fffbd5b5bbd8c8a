"""The pages, as headless Chromium shows them."""

from pathlib import Path

import pytest
from browsers import PHONE
from plain_counters import Band
from tiny_tracks import tracks_of, walk

import pigsim
from pigsim.counting.io.box_files import write_boxes
from pigsim.harness.explain.blame import explain
from pigsim.inputs.trials import make_contender
from pigsim.report.page import Headline, write_page
from pigsim.report.replay import Replay
from pigsim.report.tables import plain_table
from pigsim.sim.scenario import Scenario

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> & {{ 7*7 }}"


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self):
        self.browser.get(Path("page.html").resolve().as_uri())
        return self

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return [each.get_attribute("textContent") for each in self.all(selector)]

    @property
    def time_s(self):
        return float(self.one("#scrubber").get_property("value"))

    @property
    def picture(self):
        return self.browser.execute_script("return document.querySelector('canvas').toDataURL()")

    def colour_at(self, x_share, y_share):
        return self.browser.execute_script(
            "const c = document.querySelector('canvas'), [x, y] = arguments;"
            "return [...c.getContext('2d').getImageData(x * c.width, y * c.height, 1, 1).data]",
            x_share,
            y_share,
        )


@pytest.fixture
def page(browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield Page(browser)
    assert browser.get_log("browser") == []


def test_the_comparison_page_ranks_and_jumps_to_each_miscount(page):
    options = {"seeds": 1, "settings": {"duration_s": 20}, "why": True, "report": "page.html"}
    result = pigsim.compare("hard/reversal", ["line", "hmtc"], **options)
    miscounts = [each.miscount for each in result.miscounts if each.counter == "line"]
    assert len(miscounts) >= 3
    page.open()
    assert page.texts(".ranking span") == ["bytetrack + hmtc", "bytetrack + line"]
    assert page.texts(".ranking .number")[1] == f"{result.total('line').accuracy:.2%}"
    assert len(page.all(".chart circle")) == 2
    assert len(page.all("#marks button")) == len(miscounts)
    for miscount in miscounts:
        assert page.time_s == pytest.approx(miscount.time_s, abs=1e-3)
        assert f"pig {miscount.pig_id}" in page.one("#marks [aria-current=true]").text
        page.one("#next").click()
    assert page.time_s == pytest.approx(miscounts[0].time_s, abs=1e-3)

    page.one("#scrubber").send_keys("\ue010")  # End
    score = result.total("line")
    assert page.texts("#totals dd") == [str(score.forward), str(score.backward)]
    assert page.texts("#totals dt")[0] == f"forward, true {score.required_forward}"
    assert len(page.all("#cumulative .truth")) == len(page.all("#cumulative .series")) == 2


def test_a_replay_opens_on_a_counter_that_miscounted_and_its_menus_stay_true(page):
    result = pigsim.compare(["paper/4", "paper/1"], ["hmtc", "line"], seeds=1, report="page.html")
    assert result.total("hmtc").missed == result.total("hmtc").extra == 0
    opening = page.open().texts("#replay option:checked, #marks-title")
    assert opening[:2] == ["paper/4, seed 0", "bytetrack + line"]
    page.one("#clip option:last-child").click()
    assert page.texts("#run option:checked") == ["bytetrack + line"]
    page.one("#run option").click()
    page.one("#clip option").click()
    assert page.texts("#run option:checked, #marks-title") == ["bytetrack + hmtc", "No miscounts"]
    page.browser.execute_script("addEventListener('unload', () => {})")  # so it is loaded anew
    page.browser.get("about:blank")
    page.browser.back()
    assert page.texts("#replay option:checked, #marks-title") == opening


def test_a_phone_shows_every_column_and_steps_by_touch(page, screen):
    pigsim.compare(Scenario(duration_s=6), ["hmtc", "line"], seeds=1, report="page.html")
    screen.open(Path("page.html").resolve().as_uri(), PHONE)
    assert screen.fits()
    assert max(cell.rect["x"] + cell.rect["width"] for cell in screen.all("td")) < 390
    # Labels are drawn in the page's pixels, so the canvas must not be shrunk.
    assert screen.one("canvas").get_property("width") <= 2 * screen.one("canvas").size["width"]
    before_s = page.time_s
    screen.press("#step-on")
    assert page.time_s == pytest.approx(before_s + 1 / 30, abs=0.02)


def test_each_layer_is_drawn_and_bodies_are_where_the_pigs_are(page):
    scenario = Scenario(duration_s=6)
    pigsim.compare(scenario, "hmtc", seeds=1, report="page.html")
    page.open().one("#scrubber").send_keys("\ue010")
    pictures = {page.picture}
    for layer in ("detections", "detections", "ids", "tracks", "zones", "whole"):
        page.one(f"[name={layer}]").click()
        pictures.add(page.picture)
    assert len(pictures) == 6
    bodies = pigsim.simulate(scenario, 0).bodies
    shares = bodies.centre_px[bodies.frames.first_row[-2] :] / (1920, 1080)
    in_view = [share.tolist() for share in shares if 0.4 < share[1] < 0.99]
    assert in_view
    assert all(page.colour_at(*share)[0] > 180 for share in in_view)
    page.one("[name=pigs]").click()
    assert all(page.colour_at(*share)[0] < 100 for share in in_view)


def test_a_counters_own_zones_are_drawn_and_a_table_opens_a_replay(page):
    class Zoned(Band):
        def __init__(self, gate):
            super().__init__(gate)
            self.zones_px = {"A": [(0, 0), (300, 0), (300, 300), (0, 300)]}

    contender = make_contender(Zoned, "bytetrack")
    runs = [explain(pigsim.simulate(Scenario(duration_s=1), seed), contender) for seed in (0, 1)]
    table = plain_table("Failures", "Scene")
    table.add_row("second")
    replays = map(Replay.of, ([run] for run in runs), ("first", "second"))
    write_page("page.html", "", Headline(""), table, *replays)
    page.open().one("[name=whole]").click()
    in_zone = page.colour_at(0.02, 0.02)
    page.one("[name=zones]").click()
    assert in_zone != page.colour_at(0.02, 0.02)
    page.one("td button").click()
    assert page.texts("#clip option:checked") == ["second"]


def test_it_plays_and_steps_by_frames(page, screen):
    pigsim.compare(Scenario(duration_s=6), "hmtc", seeds=1, report="page.html")
    page.open()
    screen.keys("\ue014" * 3)  # right, with the focus nowhere
    page.one("#step-back").click()
    assert page.time_s == pytest.approx(2 / 30)
    page.one("#play").click()
    page.browser.execute_async_script("setTimeout(arguments[0], 300)")
    page.browser.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0], 50))")
    assert page.time_s > 2 / 30


def test_names_stay_text_and_nothing_is_loaded(page):
    counter = type(HOSTILE, (Band,), {})
    scenarios = [Scenario(name=HOSTILE, duration_s=4), Scenario(duration_s=4)]
    pigsim.compare(scenarios, [counter, "line"], seeds=1, workers=1, report="page.html")
    page.open()
    assert page.browser.title == "pigsim compare"
    assert page.all("img, [src], [href]") == []
    for selector in (".ranking span", ".legend button", "#run option", "td"):
        assert f"bytetrack + {HOSTILE}" in page.texts(selector)
    assert f"{HOSTILE}, seed 0" in page.texts("#clip option")


def test_the_stress_page_draws_each_curve_and_replays_where_it_breaks(page):
    options = {"accuracy": 0.7, "seeds": 2, "settings": {"duration_s": 10}, "report": "page.html"}
    pigsim.stress(counters=["hmtc", "line"], vary={"fps": [2, 15, 30]}, **options)
    headline = page.open().one(".headline").text
    limit = "falls below 70% with camera.fps up to 2"
    assert headline == f"bytetrack + hmtc {limit}. bytetrack + line {limit} (simulated)."
    assert (len(page.all(".chart circle")), len(page.all(".chart .target"))) == (6, 1)
    assert page.texts("#clip option")[0].startswith("camera.fps=2, seed")
    page.one(".chart .legend button").click()
    assert len(page.all(".chart circle")) == 3
    assert page.browser.switch_to.active_element == page.one(".chart .legend button")


def test_the_check_page_replays_the_trial_that_got_worse_in_a_bounded_size(page):
    options = {"workers": 1, "seeds": 1}
    pigsim.check("long/easy", "hmtc", update=True, **options)

    def lossy(gate):
        return Band(gate, lose_every=200)

    result = pigsim.check(counters=lossy, report="page.html", **options)
    headline = page.open().one("header.bad .headline").text
    assert headline == "Failed: 1 of 1 scenario got worse (simulated)."
    assert page.time_s == pytest.approx(result.miscounts[0].miscount.time_s, abs=1e-3)
    for _ in range(3):  # the clip is thinned, yet a jump shows the frame at the clock's time
        frame = int(page.one("#clock").text.rpartition(" ")[2])
        assert (frame - 1) / 30 == pytest.approx(page.time_s, abs=0.02)
        page.one("#previous").click()
    assert "Counting rule" in page.one("#marks button").text
    assert Path("page.html").stat().st_size < 1_300_000


def test_logs_are_replayed_with_a_tally_or_their_disagreements(page):
    write_boxes("log.txt", tracks_of({2**60 + 1: walk(105, 795, 105)}))
    camera = {"frame_size_px": (1920, 1080), "fps": 30, "report": "page.html"}
    (found,) = pigsim.disagreements("log.txt", ["hmtc", "line"], **camera)
    assert page.open().time_s == pytest.approx(found.moments[0].time_s, abs=1e-3)
    assert "counted by hmtc, not by line" in page.one("#marks button").text
    pigsim.compare("log.txt", "line", tally=(1, 1), **camera)
    assert page.open().texts("#totals dt") == ["forward, tally 1", "backward, tally 1"]


def test_a_counter_that_fails_gets_a_page_too(page):
    def broken(gate):
        return Band(gate, fail_at_s=0)

    pigsim.compare(Scenario(duration_s=0.1), broken, seeds=1, report="page.html")
    assert "planted <b>fault</b>" in page.open().one("#marks-title").text


def test_a_failed_check_links_to_its_scene(page, cli):
    checks = ("--check", "forward", "--check", "wobble", "--check", "return")
    assert cli("verify", "line", *checks, "--report", "page.html").status == 1
    assert page.open().one(".headline").text == "1 passed, 2 failed (simulated)."
    assert page.texts("td button") == ["wobble", "return"]
    page.all("td button")[1].click()
    assert page.texts("#clip option:checked") == ["return"]
