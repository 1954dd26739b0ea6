import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest


class Server:
    """This is `tagger serve` or `tagger label` in a process of its own."""

    def __init__(self, *arguments, port=0):
        command = [sys.executable, "-m", "tagger", *map(str, arguments), "--port", str(port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8")
        self.log = ""
        while not (found := re.search(r"http://127.0.0.1:(\d+)/(?= until)", self.log)):
            line = self.process.stderr.readline()
            assert line, self.log
            self.log += line
        self.url, self.port = found[0], int(found[1])

    def request(self, method, path, body=None, **headers):
        """Return the status and the JSON of the answer."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = connection.getresponse()
            return response.status, json.load(response)

    def stop(self, number=signal.SIGTERM):
        """Return what the command printed, and add its notices to `log`."""
        if self.process.returncode is None:
            self.process.send_signal(number)
            self.out, err = self.process.communicate(timeout=300)
            self.log += err
        return self.out


def _servers():
    started = []

    def start(*arguments, **settings):
        started.append(Server(*arguments, **settings))
        return started[-1]

    yield start
    for server in started:
        server.stop(signal.SIGKILL)


start = pytest.fixture(_servers, name="start")
start_for_module = pytest.fixture(_servers, name="start_for_module", scope="module")


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def open_tab(browser):
    """Open a server's page. It must raise no error, break no policy and ask no other server for anything."""
    context = browser.new_context()
    faults = []

    def open_tab(server):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(server.url) or faults.append(request.url))
        page.goto(server.url)
        return page

    yield open_tab
    context.close()
    assert faults == []
