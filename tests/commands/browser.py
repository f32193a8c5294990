"""Headless Chromium on a page in a file, driven over a pipe by the DevTools protocol."""

import json
import os
import select
import shutil
import subprocess
import tempfile
import unittest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
needs_chromium = unittest.skipUnless(CHROMIUM, "chromium is not on PATH")

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-extensions",
         "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--remote-debugging-pipe"]
PATIENCE_S = 120


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = [*FLAGS, f"--user-data-dir={self.profile.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, bufsize=0)
        self.pending = b""
        self.events = []
        self.calls = 0
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        self.process.stdin.close()
        try:
            self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()
            self.process.stdout.close()
            self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.pending:
            ready, _, _ = select.select([self.process.stdout], [], [], PATIENCE_S)
            piece = self.process.stdout.read(1 << 20) if ready else b""
            if not piece:
                raise OSError("chromium does not answer")
            self.pending += piece
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.calls += 1
        command = {"id": self.calls, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            pass
        if "error" in message:
            raise OSError(f"{method}: {message['error']}")
        return message["result"]

    def told(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, path, width=1100):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800,
                  deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.told("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise AssertionError(answer["exceptionDetails"])
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                             ".map((element) => element.textContent)")

    def click(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).click()")

    def choose(self, selector, field, value):
        """Moves a slider, or picks from a list."""
        self.evaluate(f"{{ const control = document.querySelector({json.dumps(selector)});"
                      f"control.{field} = {value}; for (const name of ['input', 'change'])"
                      "control.dispatchEvent(new Event(name)); }")

    def faults(self):
        """Script errors, what the page's policy refused, and requests for anything but itself."""
        requests = [told["request"]["url"] for told in self.told("Network.requestWillBeSent")]
        return [*self.told("Runtime.exceptionThrown"),
                *(told for told in self.told("Log.entryAdded")
                  if told["entry"]["level"] == "error"),
                *(url for url in requests[1:] if not url.startswith("data:"))]

    def overflow(self):
        """How far the page can be scrolled sideways, in pixels."""
        return self.evaluate(
            "document.documentElement.scrollWidth - document.documentElement.clientWidth")
