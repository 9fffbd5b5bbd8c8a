"""Headless Chromium, at the size of a desktop or a phone, by mouse, touch and keyboard."""

import os
import shutil
from contextlib import contextmanager

import pytest

QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1240,1400",
]
DESKTOP = {"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": False}
PHONE = {"width": 390, "height": 844, "deviceScaleFactor": 2, "mobile": True}
PATIENCE_S = 60
AWAIT_CLICK = """
window.aim = "waiting";
addEventListener("click", (event) => {
  window.aim = event.target.closest(arguments[0]) ? "landed" : "missed";
  if (window.aim === "missed") event.preventDefault(), event.stopPropagation();
}, { capture: true, once: true });
"""


@contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for argument in [*QUIET, *["--no-sandbox"] * is_root]:
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


class Screen:
    """A page as a user meets it. On a phone, `press` is a touch, and elsewhere a click."""

    def __init__(self, browser):
        self.browser, self.device = browser, DESKTOP

    def open(self, url, device=DESKTOP):
        self.device = device
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", device)
        touch = {"enabled": device["mobile"]}
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", touch)
        self.browser.get(url)
        return self

    def close(self):
        """Leave the browser as it was found."""
        self.browser.get("about:blank")
        self.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": False})
        self.errors()

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def one(self, selector):
        return self.browser.find_element("css selector", selector)

    def text(self, selector):
        """What can be seen of it, which is nothing if it is hidden or absent."""
        return self.browser.execute_script(
            "const found = document.querySelector(arguments[0]);"
            "return found?.checkVisibility() ? found.innerText : ''",
            selector,
        )

    def until(self, condition):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.browser, PATIENCE_S, 0.1).until(lambda _: condition())

    def until_text(self, selector, wanted):
        self.until(lambda: wanted in self.text(selector))

    def press(self, selector):
        """Until it lands, since a live page may shift between aiming and pressing."""

        def has_landed():
            self.browser.execute_script(AWAIT_CLICK, selector)
            self.drag(selector, (0.5, 0.5))
            self.until(lambda: self.browser.execute_script("return window.aim !== 'waiting'"))
            return self.browser.execute_script("return window.aim !== 'missed'")

        self.until(has_landed)

    def drag(self, selector, *shares):
        """Down at the first (x, y), as shares of the element's size, and up at the last."""
        from selenium.webdriver.common.actions.action_builder import ActionBuilder
        from selenium.webdriver.common.actions.pointer_input import PointerInput

        box = self.browser.execute_script(
            "arguments[0].scrollIntoView({block: 'nearest'});"
            "return arguments[0].getBoundingClientRect().toJSON()",
            self.one(selector),
        )
        kind = "touch" if self.device["mobile"] else "mouse"
        actions = ActionBuilder(self.browser, mouse=PointerInput(kind, kind), duration=20)
        for step, (x, y) in enumerate(shares):
            place = box["x"] + x * box["width"], box["y"] + y * box["height"]
            actions.pointer_action.move_to_location(*map(round, place))
            if step == 0:
                actions.pointer_action.pointer_down()
        actions.pointer_action.pointer_up()
        actions.perform()

    def keys(self, *keys):
        """Type wherever the focus is. selenium's `Keys` names those that print nothing."""
        from selenium.webdriver import ActionChains

        ActionChains(self.browser).send_keys(*keys).perform()

    def fits(self):
        """Whether the page needs no scrolling sideways."""
        width = self.browser.execute_script("return document.documentElement.scrollWidth")
        return width <= self.device["width"]

    def errors(self):
        """The console's, since the last call. They include whatever the security policy blocked."""
        return [entry["message"] for entry in self.browser.get_log("browser")]
