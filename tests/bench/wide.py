"""Every RPC, command, export, Python call and web view, on inputs of the usual size and of ten times that."""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hangar_client
from bench.contenders import timed
from harness.browser import chromium, show
from harness.cluster import played_worker
from harness.schemas import HANGAR, service
from harness.server import Server, hangar, peak_memory_bytes

# A figure may grow this many times faster than its input, for sorting and for the processor's caches.
MOST_GROWTH = 2
# Below this, in milliseconds or megabytes, a ratio says little.
LEAST_FIGURE = 100
SIZE = "Files, MB"
VIEWS = "captures summary timeline ops pipeline memory compare"


class Survey:
    """Times all that can be asked of the files in one run folder. Each method yields titles and figures."""

    def __init__(self, run, scratch, server):
        self.run, self.scratch, self.server = run, scratch, server
        self.file = min(run.iterdir())
        self.host = self.file.name.split(".")[0]
        self.serial = itertools.count()
        self.peak_mb = 0

    def command(self, *words):
        environment = os.environ | {"HANGAR_SERVER": self.server.address}
        done = subprocess.run(
            [HANGAR, *map(str, words)], env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
        )
        assert done.returncode == 0, done.stderr

    def best_ms(self, action, restart=True):
        """Of three tries, or of as many as begin within a quarter of a second. No cache of the server's helps."""
        times, end = [], time.monotonic() + 0.25
        while len(times) < 3 and (not times or time.monotonic() < end):
            if restart:
                self.server.restart()
            times.append(timed(action)[0])
            self.peak_mb = max(self.peak_mb, self.memory_mb())
        return min(times) * 1e3

    def fresh_name(self):
        return f"spare{next(self.serial)}"

    def memory_mb(self):
        return peak_memory_bytes(self.server.process.pid) / 1e6

    def load(self):
        yield SIZE, sum(file.stat().st_size for file in self.run.iterdir()) / 1e6
        yield "`push`", timed(lambda: self.command("push", self.run, "--id", "run"))[0] * 1e3
        yield "Server's peak after that, MB", self.memory_mb()
        self.server.stop()
        yield "`serve`, until it listens", timed(self.server.start)[0] * 1e3
        metadata = self.server.GetTraceMetadata(capture_id="run")
        span_ps = metadata.end_ps - metadata.start_ps
        self.window = {
            "start_ps": metadata.start_ps + span_ps * 55 // 100,
            "end_ps": metadata.start_ps + span_ps * 56 // 100,
        }
        self.event = self.server.SearchEvents(capture_id="run", start_ps=self.window["start_ps"]).events[0].event_id
        self.op = next(row for row in self.server.GetOpStats(capture_id="run").rows if row.program_id)
        self.step = self.server.GetStepStats(capture_id="run").steps[2].step_number
        self.plane = next(f"planes[{n}]" for n in itertools.count() if "CPU" in self.field(f"planes[{n}].name"))

    def field(self, path):
        return self.server.GetField(capture_id="run", host=self.host, path=path).value_json

    def rpcs(self):
        """A first page, with the request's defaults."""
        unary = {
            "GetCapture": {},
            "PinCapture": {},
            "GetField": {"host": self.host, "path": f"{self.plane}.lines[0].events[0]"},
            "GetTraceMetadata": {},
            "GetTraceEvents": {},
            "GetTraceEvents, 1% of the time": self.window | {"resolution": 1000},
            "GetEvent": {"event_id": self.event},
            "SearchEvents": {"query": "a"},
            "SearchEvents, no match": {"query": "absent"},
            "AggregateEvents": {},
            "GetOpProfile": {},
            "GetOpStats": {},
            "GetOpStats, from a step on": {"first_step": self.step},
            "GetStepStats": {},
            "GetDataPipelineStats": {},
            "GetMemoryProfile": {},
            "ListPrograms": {},
            "GetProgram": {"program_id": self.op.program_id, "op": self.op.name},
            "VerifyCapture": {},
        }
        server, data = self.server, self.file.read_bytes()
        calls = {
            title: lambda title=title, fields=fields: getattr(server, title.split(",")[0])(capture_id="run", **fields)
            for title, fields in unary.items()
        }
        calls |= {
            "ListCaptures": lambda: server.ListCaptures(),
            "CompareCaptures": lambda: server.CompareCaptures(baseline_id="run", candidate_id="run"),
            "DownloadCapture": lambda: server.download(capture_id="run", host=self.host),
            "ExportTrace": lambda: sum(len(piece.data) for piece in server.ExportTrace(capture_id="run")),
        }
        yield from ((title, self.best_ms(call)) for title, call in calls.items())
        once = {
            "UploadCapture": lambda: server.upload(data, capture_id="one"),
            "ReanalyzeCapture": lambda: server.ReanalyzeCapture(capture_id="one"),
            "DeleteCapture": lambda: server.DeleteCapture(capture_id="one"),
        }
        yield from ((title, timed(call)[0] * 1e3) for title, call in once.items())
        assert {method.name for method in service().methods} <= {*calls, *once}

    def commands(self):
        """With --json or --limit 0, a command fetches every page."""
        lines = [
            "ls",
            "pin ID",
            "meta ID",
            "events ID",
            "event ID EVENT",
            "search ID a",
            "top ID",
            "top ID --json",
            "ops ID",
            "ops ID --by provenance --json",
            "ops ID --csv",
            "steps ID",
            "steps ID --json",
            "pipeline ID",
            "memory ID",
            "hlo ID",
            "hlo ID PROGRAM",
            "hlo ID PROGRAM --buffers --limit 0",
            "diff ID ID",
            "field ID --host HOST FIELD",
            *(f"export ID --format {form}" for form in ("perfetto", "json", "csv")),
            "pull ID --force --output FOLDER",
            *(f"{report} PATH" for report in ("meta", "top", "ops", "steps", "pipeline", "memory", "hlo")),
            "diff PATH PATH",
            "replay FILE",
        ]
        values = {"ID": "run", "EVENT": self.event, "PROGRAM": self.op.program_id, "HOST": self.host}
        values |= {"FOLDER": self.scratch / "copy", "PATH": self.run, "FILE": self.file}
        values["FIELD"] = f"{self.plane}.event_metadata[1].name"
        for line in lines:
            words = [values.get(word, word) for word in line.split()]
            yield f"`{line}`", self.best_ms(lambda words=words: self.command(*words), restart=" ID" in line)

    def upkeep(self):
        """The commands that change the store, each once."""
        backup, state = self.scratch / "backup", self.scratch / "watch"
        with played_worker(lambda _: {"xspace": self.file.read_bytes()}) as worker:
            lines = {
                "admin verify": [],
                "admin reanalyze": [],
                "admin backup": [backup],
                "rm": ["run"],
                "admin restore": [backup],
                "watch": [self.run, "--once", "--settle", "0", "--state", state, "--id", "watched"],
                "collect": [worker, "--duration", "1ms"],
            }
            for name, words in lines.items():
                yield f"`{name}`", timed(lambda name=name, words=words: self.command(*name.split(), *words))[0] * 1e3
        command = [HANGAR, "open", self.run, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            seconds, address = timed(process.stdout.readline)
            process.terminate()
        assert address.startswith(b"http")
        yield "`open`, until its address", seconds * 1e3

    def python(self):
        calls = {
            "`table` of ops": lambda client: client.table("GetOpStats", "rows", capture_id="run"),
            "`table` of steps": lambda client: client.table("GetStepStats", "steps", capture_id="run"),
            "`events`, 1% of the time": lambda client: client.events("run", **self.window),
            "`push`": lambda client: client.push(self.file, capture_id=self.fresh_name()),
        }

        def connect_and(call):
            with hangar_client.Client(self.server.address) as client:
                call(client)

        for title, call in calls.items():
            yield f"Python {title}", self.best_ms(lambda call=call: connect_and(call))
        for index in range(next(self.serial)):
            self.server.DeleteCapture(capture_id=f"spare{index}")

    def web(self, page):
        for view in VIEWS.split():
            route = f"{view}?capture=run&baseline=run&candidate=run"
            yield f"Web view: {view}", self.best_ms(lambda route=route: show(page, self.server.url, route))
            assert page.get_by_role("alert").count() == 0

    def all(self, page):
        yield from itertools.chain(self.load(), self.rpcs(), self.commands(), self.python(), self.web(page))
        yield "Server's peak in any of those, MB", self.peak_mb
        yield from self.upkeep()


def cell(title, surveys):
    usual, tenfold = (each[title] for each in surveys)
    growth = max(10, surveys[1][SIZE] / surveys[0][SIZE])
    text = " / ".join(f"{figure:,.0f}" if figure >= 10 else f"{figure:.1f}" for figure in (usual, tenfold))
    return f"**{text}**" if tenfold > max(LEAST_FIGURE, MOST_GROWTH * growth * usual) else text


def survey(run, page):
    print(f"measuring {run}", file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "data")) as server:
        return dict(Survey(run, Path(scratch), server).all(page))


def rows(pairs):
    """A row for each call, with a cell for each pair of run folders."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1600, "height": 900})
        columns = [[survey(run, page) for run in pair] for pair in pairs]
    titles = columns[0][0]
    commands = re.findall(r"^  (\w+)  ", hangar("--help").stdout, re.MULTILINE)
    assert set(commands) <= set(re.findall(r"`(\w+)", " ".join(titles)))
    return [[title, *(cell(title, surveys) for surveys in columns)] for title in titles]
