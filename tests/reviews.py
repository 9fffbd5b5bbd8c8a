"""A review that a test has started, and the requests that its page would make."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from queue import Queue

from web_clients import ask

import pigsim


class Served:
    def __init__(self, url, number=0):
        self.url, self.path = url, f"/videos/{number}"

    def open(self):
        opening = ask(self.url, self.path).json
        self.clip, self.state = opening["clip"], opening["state"]
        return self

    def send(self, do, **details):
        answer = ask(self.url, self.path, {"do": do, "at_line": self.state["line"], **details})
        self.state = answer.json if answer.status == 200 else self.state
        return answer

    def watch(self, start_s, end_s):
        return self.send("span", kind="watched", span_s=[start_s, end_s])

    @property
    def totals(self):
        ways = [each["way"] for each in self.state["entries"] if each["status"] != "rejected"]
        return ways.count("forward"), ways.count("backward")


@contextmanager
def reviewing(videos, *arguments, **options):
    """Give the first video once all are ready. Afterwards its `result` is the review's."""
    news, is_over, count = Queue(), threading.Event(), len(videos)
    options |= {"on_serving": news.put, "should_stop": is_over.is_set}
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(pigsim.review, videos, *arguments, **options)
        running.add_done_callback(lambda _: news.put(None))
        try:
            served = Served(news.get() or running.result())
            while not running.done() and not is_over.wait(0.05):
                listed = ask(served.url, "/videos").json
                if sum(bool(each["is_ready"] or each["failure"]) for each in listed) == count:
                    break
            if running.done() or not any(each["is_ready"] for each in listed):
                running.result()
            yield served
        finally:
            is_over.set()
        served.result = running.result()
