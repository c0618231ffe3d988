"""Headless Chromium, driven over its DevTools pipe."""

import json
import os
import shutil
import subprocess
from itertools import count

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--remote-debugging-pipe"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
)


class Browser:
    def __init__(self, profile):
        # Chromium reads commands from descriptor 3, and answers on 4.
        command = [
            "sh",
            "-c",
            'exec "$@" 3<&0 4>&1 >/dev/null 2>&1',
            "sh",
            CHROMIUM,
            *FLAGS,
            f"--user-data-dir={profile}",
        ]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self._numbers, self._unread, self._session, self.events = count(1), b"", {}, []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.send(f"{domain}.enable")
        self.send("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self._session = {}
        self.send("Browser.close")
        self._process.communicate()

    def send(self, method, **params):
        id = next(self._numbers)
        self._process.stdin.write(
            json.dumps({"id": id, "method": method, "params": params, **self._session}).encode() + b"\0"
        )
        while (message := self._receive()).get("id") != id:
            pass
        return message["result"]

    def open(self, url):
        self.events.clear()
        self.send("Page.navigate", url=url)
        while not self.heard("Page.loadEventFired"):
            self._receive()

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def evaluate(self, expression):
        """Its value, once the page has settled."""
        settled = f"new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => {expression})"
        answer = self.send("Runtime.evaluate", expression=settled, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"{_all(selector)}.map(e => e.textContent)")

    def click(self, selector, text=""):
        found = f"{_all(selector)}.find(e => e.textContent.includes({json.dumps(text)}))"
        self.evaluate(f"{found}.dispatchEvent(new MouseEvent('click', {{bubbles: true}}))")

    def press(self, *keys):
        for key in keys:
            self.send("Input.dispatchKeyEvent", type="keyDown", key=key, text=key if len(key) == 1 else "")
            self.evaluate("0")

    def travel(self, steps):
        """Back or Forward."""
        self.evaluate(f"new Promise(done => (onpopstate = () => done(), history.go({steps})))")

    def wait_for(self, condition):
        assert any(self.evaluate(condition) for _ in range(600)), condition

    def look(self, width, height=900, theme="light"):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": theme}])

    def _receive(self):
        while b"\0" not in self._unread:
            data = self._process.stdout.read(1 << 20)
            assert data, "Chromium has exited."
            self._unread += data
        message, _, self._unread = self._unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]


def _all(selector):
    return f"[...document.querySelectorAll({json.dumps(selector)})]"
