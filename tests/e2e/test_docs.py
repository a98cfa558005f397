"""The manual's commands run, and the API describes itself."""

import os
import re
import subprocess
import sys

import duckdb

from harness.cluster import played_worker
from harness.manual import blocks
from harness.schemas import HANGAR, ROOT, service
from helpers import SAMPLE


def run(server, folder, *command):
    """The manual's addresses are the server's."""
    environment = os.environ | {
        "HANGAR_SERVER": server.address,
        "PATH": f"{HANGAR.parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "client/python"),
        "XDG_STATE_HOME": str(folder),
        "no_proxy": "127.0.0.1",
    }
    command = [
        word.replace("127.0.0.1:7117", server.address).replace("127.0.0.1:7118/", server.url) for word in command
    ]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_api_page_has_a_working_grpcurl_line_for_each_rpc(own_server, tmp_path):
    script = "\n".join(blocks("docs/api.md", "sh"))
    assert {method.name for method in service().methods} <= set(re.findall(r"hangar\.v1\.Hangar/(\w+)", script))
    (tmp_path / "host0.xplane.pb").write_bytes(SAMPLE.read_bytes())
    output = run(own_server, tmp_path, "bash", "-euo", "pipefail", "-c", script)
    assert (tmp_path / "copy.xplane.pb").read_bytes() == SAMPLE.read_bytes()
    assert '"SERVING"' in output
    assert (tmp_path / "events.csv").read_text().startswith("host,device,track")


def test_the_guides_commands_run(own_server, tmp_path, monkeypatch):
    folder = tmp_path / "logs/plugins/profile/2027_01_02_10_00_00"
    folder.mkdir(parents=True)
    (folder / "host0.xplane.pb").write_bytes(SAMPLE.read_bytes())
    pages = [
        f"docs/{name}.md"
        for name in ("commands", *sorted({page.stem for page in ROOT.glob("docs/*.md")} - {"api", "commands"}))
    ]
    script = "\n".join(block for page in pages for block in blocks(page, "sh"))
    with played_worker(lambda _: {"xspace": SAMPLE.read_bytes()}) as worker:
        output = run(own_server, tmp_path, "bash", "-eu", "-c", re.sub(r"worker\d:9012", worker, script))
    assert "bound by compute" in output

    slowest = max(own_server.GetStepStats(capture_id="run-1").steps, key=lambda step: step.duration_ps).name
    assert f"\n{slowest}\n" in output
    assert run(own_server, tmp_path, sys.executable, "-c", *blocks("docs/recipes.md", "python")) == f"{slowest}\n"
    monkeypatch.chdir(tmp_path)
    answers = {page: duckdb.sql(block).fetchall() for page in pages for block in blocks(page, "sql")}
    assert answers["docs/recipes.md"] == [(slowest,)]
    assert len(answers["docs/timeline.md"]) == 10


def test_the_manuals_links_lead_somewhere():
    for page in *ROOT.glob("*.md"), *ROOT.glob("docs/*.md"):
        for path, anchor in re.findall(r"\]\(([\w./]+)#?([\w-]*)\)", page.read_text()):
            text = (page.parent / path).read_bytes().lower()
            assert not anchor or f"# {anchor.replace('-', ' ')}\n".encode() in text, (page, path, anchor)


def test_grpcurl_describes_the_api_with_its_comments(server):
    def describe(symbol):
        return subprocess.run(
            ["grpcurl", "-plaintext", server.address, "describe", symbol], capture_output=True, text=True, check=True
        ).stdout

    assert len(re.findall(r"//.*\n\s*rpc ", describe("hangar.v1.Hangar"))) == len(service().methods)
    assert "// The width of a bucket." in describe("hangar.v1.GetTraceEventsResponse")


def test_the_quick_start_prints_the_three_answers():
    done = subprocess.run([ROOT / "deploy/quickstart.sh"], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for answer in "events over", "by_category", "tf.data", "Next":
        assert answer in done.stdout
