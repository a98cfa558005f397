"""The hangar command, as people and scripts use it."""

import csv
import io
import json
import os
import pty
import re
import resource
import subprocess

import pytest

from harness.captures import US, Capture
from harness.schemas import HANGAR
from harness.server import hangar
from helpers import SAMPLE, one_event, own_capture


def write(path, name):
    capture = Capture()
    capture.stream().add(name, 0, US)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(capture.data())
    return path


def hosts_by_capture(server):
    return sorted(sorted(host.name for host in capture.hosts) for capture in server.ListCaptures().captures)


def test_each_run_of_a_log_directory_becomes_one_capture_once(own_server, tmp_path):
    for job, host in ("train", "a"), ("train", "b"), ("eval", "c"):
        write(tmp_path / f"logs/{job}/plugins/profile/2027_01_01/{host}.xplane.pb", host)
    run = tmp_path / "logs/train/plugins/profile/2027_01_01"
    (run / "._a.xplane.pb").write_bytes(b"left by macOS")
    (run / "a.trace.json.gz").write_bytes(b"not a capture")
    (run.parent / "latest").symlink_to(run)
    own_server.run("push", tmp_path / "logs", "--label", "job=a=b")
    assert own_server.run("push", run / "b.xplane.pb").stdout.endswith("(already stored)\n")
    assert hosts_by_capture(own_server) == [["a", "b"], ["c"]]
    assert own_server.run("ls", "--label", "job=a=b").stdout.count("2027_01_01-") == 2
    merged = own_server.run("push", tmp_path / "logs", "--id", "one", check=False)
    assert (merged.returncode, "would merge two runs" in merged.stderr) == (2, True)


def test_loose_files_are_runs_of_their_own_whatever_their_names(own_server, tmp_path):
    files = [write(tmp_path / name, name) for name in ("run (1).xplane.pb", "run [1].xplane.pb", "-é.pb")]
    own_server.run("push", *files)
    assert len(hosts_by_capture(own_server)) == 3
    own_server.run("push", *files, "--id", "together")
    assert len(own_server.GetCapture(capture_id="together").hosts) == 3


def test_a_bad_file_is_named_and_the_others_go_in(own_server, tmp_path):
    write(tmp_path / "run/good.xplane.pb", "kernel")
    (tmp_path / "run/bad.xplane.pb").touch()
    done = own_server.run("push", tmp_path / "run", check=False)
    assert done.returncode == 1
    assert re.search(r"bad\.xplane\.pb.*empty", done.stderr)
    assert hosts_by_capture(own_server) == [["good"]]


def test_pull_spares_existing_files_and_rm_deletes(own_server, tmp_path):
    own_server.run("push", SAMPLE, "--id", "run")
    (tmp_path / "jax-train.xplane.pb").write_text("mine")
    assert "--force" in own_server.run("pull", "run", cwd=tmp_path, check=False).stderr
    own_server.run("pull", "run", "--output", tmp_path / "copy.pb")
    assert ((tmp_path / "jax-train.xplane.pb").read_text(), (tmp_path / "copy.pb").read_bytes()) == (
        "mine",
        SAMPLE.read_bytes(),
    )
    own_server.run("rm", "run")
    assert own_server.run("rm", "run", check=False).returncode == 1


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(server):
    assert server.run("push", SAMPLE, "--id", "progress").stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run(
        [HANGAR, "push", SAMPLE, "--server", server.address], stdout=subprocess.DEVNULL, stderr=terminal, check=True
    )
    assert "100% of" in os.read(screen, 4096).decode()
    os.close(screen)
    os.close(terminal)


def test_json_joins_the_pages(server, push):
    capture = Capture()
    for index in range(160_000):
        capture.thread().add(f"name {index // 20_000}", index * US, US)
    capture_id = push(capture)
    reply = json.loads(server.run("events", capture_id, "--all", "--json").stdout)
    (track,) = reply["tracks"]
    assert [reply["names"][index] for index in track["nameIndex"]] == [
        f"name {index // 20_000}" for index in range(160_000)
    ]
    assert "nextPageToken" not in reply
    assert len(json.loads(server.run("search", capture_id, "--end", "0.025s", "--json").stdout)["events"]) == 25_000


def test_a_captures_text_stays_text_in_a_terminal_and_a_spreadsheet(tmp_path):
    name = '=cmd("\x1b[2J",\n1)'
    path = write(tmp_path / "host.xplane.pb", name)
    for command in "ops", "top", "search", "events":
        assert r'=cmd("\x1b[2J",\x0a1)' in hangar(command, path).stdout
    (row,) = csv.DictReader(io.StringIO(hangar("ops", path, "--csv").stdout))
    assert (row["name"], row["time_ps"], row["flops"]) == (f"'{name}", str(US), "")


@pytest.mark.parametrize(
    ("arguments", "shows"),
    [
        (["meta"], r"events over \d.* ms"),
        (["ops"], r"100\.0%  █{12}.*by_category"),
        (["ops", "--by", "scope", "--first-step", "12"], r"█.*jvp\(hidden\)"),
        (["steps", "--devices"], r"train 10 .*█[\s\S]*/host:CPU[\s\S]*bound by compute"),
        (["top", "train", "--by", "step"], r"train 15"),
        (["memory"], r"jit_train_step.*peak"),
    ],
)
def test_a_report_reads_a_file_with_no_server(arguments, shows):
    assert re.search(shows, hangar(arguments[0], SAMPLE, *arguments[1:]).stdout)


def test_pipeline_draws_the_tree_and_marks_the_bottleneck(server, push):
    text = server.run("pipeline", push(own_capture("tensorflow/flat_map"))).stdout
    assert re.search(r"└ Map .*█+.*◀ bottleneck[\s\S]*num_parallel_calls", text)


def test_event_shows_an_event_that_search_found():
    (event,) = json.loads(hangar("search", SAMPLE, "train", "--step", "11", "--limit", "1", "--json").stdout)["events"]
    assert "step_num: 11" in hangar("event", SAMPLE, event["eventId"]).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["nothing"],
        ["ops"],
        ["events", SAMPLE, "--start", "soon"],
        ["ops", SAMPLE, "--csv", "--depth", "1"],
        ["push", SAMPLE, "--label", "x"],
    ],
)
def test_wrong_usage_exits_with_2(arguments):
    assert hangar(*arguments, check=False).returncode == 2


def test_a_server_that_is_away_is_named(own_server):
    address = own_server.address
    own_server.restart()
    done = hangar("ls", "--server", address, check=False)
    assert (done.returncode, f"cannot reach a server at {address}" in done.stderr) == (1, True)


def test_every_command_has_help_with_an_example():
    commands = re.findall(r"^  ([a-z]+)  ", hangar("--help").stdout, re.MULTILINE)
    assert {"serve", "push", "ops", "pipeline"} <= set(commands)
    for command in commands:
        assert f"Example:\n  hangar {command}" in hangar(command, "--help").stdout


def test_a_run_may_have_more_hosts_than_the_usual_limit_of_open_files(tmp_path):
    for host in range(100):
        (tmp_path / f"host{host}.xplane.pb").write_bytes(one_event())
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    done = hangar("top", tmp_path, "--json", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, most)))
    assert json.loads(done.stdout)["rows"][0]["count"] == "100"


def test_a_mistake_says_what_to_type(server, tmp_path):
    typo = hangar("stpes", check=False)
    assert typo.returncode == 2
    assert re.search(r"no command stpes(.|\n)*  steps ", typo.stderr)
    (tmp_path / "logs").mkdir()
    assert "write ./logs" in server.run("steps", "logs", cwd=tmp_path, check=False).stderr
