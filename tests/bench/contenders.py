"""Hangar and its peers behind one interface. Each answer is checked, outside the timing."""

import gzip
import http.client
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from harness.cluster import port_of
from harness.server import Server, free_address, hangar, peak_memory_bytes

RESOLUTION = 8000


class NoAnswerError(Exception):
    """A tool returned an error, or an answer with nothing in it."""


def timed(action):
    began = time.perf_counter()
    result = action()
    return time.perf_counter() - began, result


class Hangar:
    name = "hangar"

    def __init__(self, capture, folder, prefix=()):
        self.capture = capture
        self.server = Server(folder / "data", prefix=prefix)
        self.empty_bytes = self.server.disk_bytes()

    def load(self):
        self.server.run("push", self.capture, "--id", "run")

    def timeline(self, **window):
        return list(self.server.pages("GetTraceEvents", capture_id="run", resolution=RESOLUTION, **window))

    def window(self, start_ps, end_ps):
        return self.timeline(start_ps=start_ps, end_ps=end_ps)

    def op_profile(self):
        return self.server.GetOpProfile(capture_id="run")

    def check_timeline(self, pages):
        if not any(page.tracks for page in pages):
            raise NoAnswerError

    def has_ops(self, reply):
        return reply.op_time_ps > 0

    def command(self):
        return hangar("ops", self.capture).stdout

    def restart(self):
        self.server.restart()

    def stop(self):
        self.server.stop()

    def peak_bytes(self):
        return peak_memory_bytes(self.server.process.pid)

    def disk_bytes(self):
        return self.server.disk_bytes() - self.empty_bytes


class Peer:
    """xprof-rs or XProf, which share their routes. The capture lies in their log directory."""

    def __init__(self, binary, capture, folder):
        self.name, self.binary, self.folder = Path(binary).name, binary, folder
        self.run = folder / "logs/plugins/profile/run"
        self.run.mkdir(parents=True)
        shutil.copy(capture, self.run / "host0.xplane.pb")
        # Their caches must not outlive the round, nor the copy's writeback fall into it.
        self.environment = os.environ | {
            "TMPDIR": str(folder),
            "XPROF_CACHE_DIR": str(folder / "cache"),
            "XPROF_HOST": "127.0.0.1",
        }
        os.sync()
        self.start()

    def start(self):
        port = port_of(free_address())
        command = [
            self.binary,
            "--logdir",
            self.folder / "logs",
            "--host",
            "127.0.0.1",
            "--port",
            port,
            "--grpc_port",
            port_of(free_address()),
        ]
        self.process = subprocess.Popen(
            list(map(str, command)), env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self.connection = http.client.HTTPConnection("127.0.0.1", int(port), timeout=600)
        for _ in range(1200):
            try:
                self.get("/version")
                return
            except OSError:
                self.connection.close()
                time.sleep(0.02)
        raise NoAnswerError

    def get(self, path):
        self.connection.request("GET", path)
        reply = self.connection.getresponse()
        return reply.status, reply.read()

    def load(self):
        """It reads the file at the first request."""

    def timeline(self, window=""):
        return self.get(f"/data?run=run&host=host0&tag=trace_viewer@&resolution={RESOLUTION}{window}")

    def window(self, start_ps, end_ps):
        return self.timeline(f"&start_time_ms={start_ps / 1e9}&end_time_ms={end_ps / 1e9}")

    def op_profile(self):
        return self.get("/data?run=run&host=host0&tag=op_profile")

    @staticmethod
    def _body(reply):
        status, body = reply
        if status != http.HTTPStatus.OK:
            raise NoAnswerError
        return gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body

    def check_timeline(self, reply):
        if b'"ph":"X"' not in self._body(reply):
            raise NoAnswerError

    def has_ops(self, reply):
        trees = [tree for tree in json.loads(self._body(reply)).values() if isinstance(tree, dict)]
        return any(child["name"] != "IDLE" for tree in trees for child in tree.get("children", []))

    def command(self):
        done = subprocess.run(
            [self.binary, "get_hlo_op_profile", self.run],
            env=self.environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0 or '"ERROR"' in done.stdout:
            raise NoAnswerError
        return done.stdout

    def restart(self):
        self.stop()
        self.start()

    def stop(self):
        self.connection.close()
        self.process.kill()
        self.process.wait()

    def peak_bytes(self):
        return peak_memory_bytes(self.process.pid)

    def disk_bytes(self):
        return sum(file.stat().st_size for file in self.folder.rglob("*") if file.is_file())
