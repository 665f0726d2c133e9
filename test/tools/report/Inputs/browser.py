"""Drives headless Chromium through the DevTools protocol, over a pair of pipes."""
import base64
import json
import os
import pathlib
import select
import shlex
import subprocess
import tempfile


class Browser:
    def __init__(self, width=1200, height=800):
        self.folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = ["chromium", "--headless", "--disable-gpu", "--no-first-run", "--disable-quic",
                   "--disable-background-networking", "--disable-component-update",
                   "--disable-sync", "--remote-debugging-pipe",
                   f"--user-data-dir={self.folder.name}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")
        # Chromium reads descriptor 3 and writes descriptor 4.
        self.process = subprocess.Popen(
            f"exec {shlex.join(command)} 3<&0 4>&1 </dev/null >/dev/null 2>&1", shell=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.received, self.count, self.session, self.events = b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Network":
            self.call(domain + ".enable")
        self.resize(width, height)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        self.folder.cleanup()

    def receive(self):
        while b"\0" not in self.received:
            ready, _, _ = select.select([self.process.stdout], [], [], 120)
            chunk = ready and self.process.stdout.read1()
            assert chunk, "Chromium does not answer"
            self.received += chunk
        message, self.received = self.received.split(b"\0", 1)
        self.events.append(json.loads(message))
        assert self.events[-1].get("method") != "Runtime.exceptionThrown", message
        return self.events[-1]

    def call(self, method, **params):
        self.count += 1
        request = {"id": self.count, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.count:
            pass
        assert "error" not in reply and "exceptionDetails" not in reply["result"], reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def resize(self, width, height, scale=1):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=scale, mobile=False)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])

    def open(self, path, fragment=""):
        # By way of another page, since a new fragment alone loads nothing.
        for url in "about:blank", pathlib.Path(path).absolute().as_uri() + fragment:
            self.events.clear()
            self.call("Page.navigate", url=url)
            while not self.seen("Page.loadEventFired"):
                self.receive()

    def evaluate(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True,
                         awaitPromise=True)["result"].get("value")

    def wait_until(self, condition):
        self.evaluate(f"""new Promise((done, fail) => {{
            const deadline = Date.now() + 60000;
            const poll = () => ({condition}) ? done() :
                Date.now() < deadline ? setTimeout(poll, 10) : fail({json.dumps(condition)});
            poll();
        }})""")

    def next_frame(self):
        self.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")

    def place(self, element, across=0.5):
        return self.evaluate(f"""{{
            const element = {element};
            element.scrollIntoView({{block: 'nearest'}});
            const box = element.getBoundingClientRect();
            [box.x + box.width * {across}, box.y + box.height / 2];
        }}""")

    def mouse(self, kind, x, y, **details):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **details)

    def drag(self, start, end):
        self.mouse("mouseMoved", *start)
        self.mouse("mousePressed", *start, button="left", clickCount=1)
        if start != end:
            self.mouse("mouseMoved", *end, button="left")
        self.mouse("mouseReleased", *end, button="left", clickCount=1)

    def click(self, element):
        place = self.place(element)
        self.drag(place, place)

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r"}.get(key, key if len(key) == 1 else "")
            code = {"Enter": 13, "Tab": 9}.get(key, 0)
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code,
                          text=text if kind == "keyDown" else "")

    def screenshot(self, path):
        self.next_frame()
        image = self.call("Page.captureScreenshot")["data"]
        pathlib.Path(path).write_bytes(base64.b64decode(image))
