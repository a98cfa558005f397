"""Hangar beside real JAX and TensorFlow. tests/run.sh installs them, and runs this where there is only loopback."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness.manual import blocks
from harness.schemas import ROOT
from harness.server import Server, free_address, hangar

PYTHON = os.environ.get("HANGAR_FRAMEWORKS_PYTHON", ROOT / "build/tools/frameworks/bin/python")
FRAMEWORKS = ["jax", "tensorflow"]


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path / "data") as running:
        yield running


@contextlib.contextmanager
def job(address, *args):
    command = [PYTHON, Path(__file__).with_name("jobs.py"), *map(str, args)]
    environment = os.environ | {"HANGAR_SERVER": address, "TF_CPP_MIN_LOG_LEVEL": "2"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(address, *args):
    with job(address, *args) as process:
        output = process.communicate(timeout=300)[0]
    assert process.returncode == 0
    return output.strip()


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_profiled_block_arrives_with_its_steps(server, framework):
    assert finish(server.address, "profiled", framework, "run") == "run"
    assert server.GetCapture(capture_id="run").labels == {"framework": framework}
    assert server.GetStepStats(capture_id="run").step_count == 30


def test_a_profile_is_kept_while_the_server_is_away(server):
    folder = finish(free_address(), "profiled", "jax", "run")
    server.run("push", folder, "--id", "late")
    shutil.rmtree(folder)
    assert server.GetStepStats(capture_id="late").step_count == 30


def test_watch_pushes_what_the_profilers_write(server, tmp_path):
    for framework in FRAMEWORKS:
        logs = tmp_path / framework
        finish(server.address, "logged", framework, logs)
        server.run("watch", logs, "--id", framework, "--once", "--settle", "50ms", "--state", tmp_path / "state")
        assert server.download(capture_id=framework) == next(logs.rglob("*.xplane.pb")).read_bytes()


def test_collect_profiles_live_workers_together(server):
    workers = {framework: free_address() for framework in FRAMEWORKS}
    with contextlib.ExitStack() as stack:
        started = [stack.enter_context(job("", "serving", name, at.split(":")[1])) for name, at in workers.items()]
        assert [process.stdout.readline() for process in started] == ["ready\n"] * 2
        server.run("collect", *workers.values(), "--duration", "1s", "--id", "live")
    starts = [host.start_unix_ns for host in server.GetCapture(capture_id="live").hosts]
    assert abs(starts[0] - starts[1]) < 10**9
    for address in workers.values():
        assert server.GetStepStats(capture_id="live", hosts=[address]).step_count > 1


def test_the_slow_worker_of_a_real_job_is_named(server):
    coordinator = free_address()
    with contextlib.ExitStack() as stack:
        workers = [stack.enter_context(job(server.address, "distributed", coordinator, at, 1)) for at in range(3)]
        assert [worker.wait(120) for worker in workers] == [0] * 3
    assert server.GetStepStats(capture_id="distributed").straggler.host == "worker1"
    assert "$time sleep" in server.GetStepStats(capture_id="distributed", hosts=["worker1"]).verdict


@pytest.mark.parametrize(("framework", "cause"), [("jax", "time sleep"), ("tensorflow", "bound by its input")])
def test_the_readme_leads_from_a_job_to_what_starves_it(tmp_path, monkeypatch, framework, cause):
    monkeypatch.chdir(tmp_path)
    finish("", "example", framework, blocks("README.md", "python")[FRAMEWORKS.index(framework)])
    shutil.copytree("logs", "before")
    lines = re.findall(r"\| `hangar ((?!open).*)` \|", (ROOT / "README.md").read_text())
    answers = {line.split()[0]: " ".join(hangar(*shlex.split(line)).stdout.split()) for line in lines}
    assert cause in answers["steps"]
    assert "peak" in answers["memory"]
    assert answers["diff"].startswith("No change")
    assert ("◀ bottleneck" in answers["pipeline"]) == (framework == "tensorflow")


def test_the_manuals_python_prints_a_verdict(server):
    (code,) = blocks("docs/cluster.md", "python")
    assert finish(server.address, "example", "jax", code).startswith("The job is bound by")
    assert server.ListCaptures().captures[0].labels == {"job": "resnet"}
