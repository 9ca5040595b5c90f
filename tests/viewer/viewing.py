"""Runs `loaderd view`, and uses its page as a person would."""

import subprocess
import tempfile
from contextlib import contextmanager
from urllib.parse import urlsplit

from tests.support import LOADERD, PATIENCE, eventually

PREVIEW = "(await import('/main.js')).preview"

# A canvas can be read only in the frame in which it was drawn.
PIXEL = """{
    preview.picture.redraw();
    await new Promise(requestAnimationFrame);
    const [x, y] = preview.picture.camera.project(argument);
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(document.getElementById("picture"), -Math.floor(x), -Math.floor(y));
    return [...context.getImageData(0, 0, 1, 1).data];
}"""


class Viewer:
    def __init__(self, process, url):
        self.process, self.url, self.port = process, url, urlsplit(url).port

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)


@contextmanager
def viewing(file, *flags):
    """A traceback or an unclean end fails the test."""
    with tempfile.TemporaryFile("w+") as log:
        command = [*LOADERD, "view", "--no-browser", *map(str, [file, *flags])]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
            viewer = Viewer(process, process.stdout.readline().strip())
            try:
                assert viewer.url, "loaderd view printed no URL"
                yield viewer
            finally:
                try:
                    status = viewer.stop()
                finally:
                    process.kill()
                    log.seek(0)
                    print(errors := log.read())
        assert status == 0
        assert "Traceback" not in errors


class Tab:
    def __init__(self, page):
        self.page = page

    def open(self, viewer, state="live"):
        self.page.goto(viewer.url)
        self.wait_until(state)

    def wait_until(self, state):
        self.page.wait_for_selector(f"body[data-state={state}]")

    def wait_for_checks(self):
        self.page.wait_for_selector("body[data-checks=done]")

    def turn_real_look_on(self):
        self.page.get_by_label("Real look").check()
        self.page.wait_for_selector("body[data-look=ready]")

    def search(self, query):
        """Return each result's name and kind."""
        self.page.fill("#search", query)
        return self.listed("#results")

    def listed(self, selector):
        spans = self.texts(f"{selector} .result span")
        return list(zip(spans[::2], spans[1::2], strict=True))

    def related(self, heading):
        return self.listed(f'#related [aria-label="{heading}"]')

    def ask(self, body, argument=None):
        """Evaluate an arrow function's body, which may use `preview` and `argument`."""
        return self.page.evaluate(f"async argument => (async preview => {body})({PREVIEW})", argument)

    @property
    def pose(self):
        return self.ask("preview.picture.camera.pose")

    def look_at(self, x, z, distance):
        """Look straight down, by way of the URL."""
        self.page.evaluate("hash => location.hash = hash", f"{x},0,{z},{distance},0,90")
        eventually(
            lambda: (self.pose["target"], self.pose["distance"]) == ([x, 0, z], distance), "the camera"
        )

    def pixel_of(self, point):
        x, y, _ = self.ask("preview.picture.camera.project(argument)", point)
        canvas = self.page.locator("#picture").bounding_box()
        return canvas["x"] + x, canvas["y"] + y

    def click_at(self, point):
        self.page.mouse.click(*self.pixel_of(point))

    def colour_at(self, point):
        """What is drawn at a point of the world: a rough name for its colour, or None for the backdrop."""
        red, green, blue, alpha = self.ask(PIXEL, point)
        if alpha < 100 or min(red, green, blue) > 210:
            return None
        if max(red, green, blue) - min(red, green, blue) < 30:
            return "grey"
        if red > 200 and green < 80 and blue > 130:
            return "pink"
        if red < 130 and green > 190 and blue > 220:
            return "cyan"
        if blue > red > green + 60:
            return "violet"
        if red > green > blue + 55:
            return "orange"
        return max((red, "red"), (green, "green"), (blue, "blue"))[1]

    def shows(self, selector, text):
        """Wait until an element's text holds this."""
        self.page.locator(selector).filter(has_text=text).first.wait_for()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def inspected(self):
        """The inspector's kind, name, file and includes, and plain fields."""
        self.page.wait_for_selector("#source .site")
        fields = dict(
            zip(self.texts("#fields .field .key"), self.texts("#fields .field .value"), strict=True)
        )
        [kind], [name] = self.texts("#inspector-kind"), self.texts("#inspector-name")
        return {**fields, "kind": kind, "name": name, "source": self.texts("#source .site")}
