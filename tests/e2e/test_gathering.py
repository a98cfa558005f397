"""`watch`, `collect` and the Python package, on files and on workers that the tests play."""

import subprocess
import time

import grpc
import pandas
import pytest

import hangar_client
from harness.cluster import played_worker
from harness.schemas import HANGAR
from harness.server import Server, free_address
from helpers import DATA, SAMPLE, own_capture

PLAIN = SAMPLE.read_bytes()


def run_file(logdir, run, host):
    folder = logdir / "plugins/profile" / run
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{host}.xplane.pb"


def hosts_by_capture(server):
    return {each.capture_id: [host.name for host in each.hosts] for each in server.ListCaptures().captures}


def test_workers_that_name_one_id_make_one_capture_once(own_server, tmp_path):
    def watch(worker):
        flags = ["--id", "job", "--label", "k=v", "--settle", "10ms", "--once", "--state", tmp_path / f"{worker}.state"]
        return own_server.run("watch", tmp_path / worker, *flags).stdout

    for second, worker in enumerate("ab"):
        run_file(tmp_path / worker, f"2027_01_02_10_00_0{second}", worker).write_bytes(PLAIN)
        assert "job" in watch(worker)
    run_file(tmp_path / "a", "2027_01_02_11_00_00", "a").write_bytes(own_capture("jax-scan"))
    watch("a")
    assert hosts_by_capture(own_server) == {"job": ["a", "b"], "job-2": ["a"]}
    assert own_server.GetCapture(capture_id="job").labels == {"k": "v"}
    own_server.DeleteCapture(capture_id="job")
    assert (watch("a"), list(hosts_by_capture(own_server))) == ("", ["job-2"])
    assert len(list(tmp_path.glob("[ab]/**/*.pb"))) == 3


def test_watch_waits_for_the_writer_and_the_server_before_it_deletes(tmp_path):
    address, path = free_address(), run_file(tmp_path / "logs", "run", "a")
    flags = ["--server", address, "--id", "job", "--settle", "20ms", "--delete", "--once", "--state", tmp_path / "s"]
    with path.open("wb", buffering=0) as writer:
        writer.write(PLAIN[:1000])
        watcher = subprocess.Popen([HANGAR, "watch", tmp_path / "logs", *flags], stderr=subprocess.PIPE, text=True)
        time.sleep(0.2)
        writer.write(PLAIN[1000:])
    try:
        assert "tried again soon" in watcher.stderr.readline()
        assert path.exists()
        with Server(tmp_path / "data", listen=address) as server:
            assert watcher.wait(30) == 0
            assert (server.download(capture_id="job"), path.exists()) == (PLAIN, False)
    finally:
        watcher.kill()
        watcher.communicate()


def test_collect_names_the_workers_that_fail_and_keeps_the_rest(own_server):
    with (
        played_worker(lambda _: {"xspace": PLAIN}) as good,
        played_worker(lambda _: {}) as old,
        played_worker(lambda call: call.abort(grpc.StatusCode.INTERNAL, "Another profiling session active.")) as busy,
    ):
        away = free_address()
        done = own_server.run("collect", good, old, busy, away, "--duration", "10ms", "--id", "job", check=False)
    assert done.returncode == 1
    for address, cause in (old, "too old"), (busy, "busy"), (away, "unreachable"):
        assert f"{address}: it is {cause}" in done.stderr
    assert own_server.download(capture_id="job", host=good) == PLAIN


def test_python_pushes_and_gets_tables_for_pandas(own_server):
    with hangar_client.Client(own_server.address) as client:
        client.push(SAMPLE, capture_id="run", host="a", labels={"batch": 64})
        count = client.push(PLAIN, capture_id="run", host="b").source_event_count

        def frame(method, path, **fields):
            return pandas.DataFrame(client.table(method, path, **fields))

        assert frame("ListCaptures", "captures")["labels.batch"].tolist() == ["64"]
        matrix = frame("GetStepStats", "steps.hosts", capture_id="run", page_size=2)
        assert matrix.pivot_table(index="steps.step_number", columns="name", values="duration_ps").shape == (6, 2)
        tree = frame("GetOpProfile", "profile.by_category", capture_id="run")
        assert tree[tree.depth == 1]["metrics.raw_time"].sum() == pytest.approx(tree["metrics.raw_time"][0])
        assert len(client.events("run", hosts=["a"])) >= count
        assert b"".join(client.stream("DownloadCapture", capture_id="run", host="b")) == PLAIN
        with pytest.raises(hangar_client.HangarError, match="nope") as missing:
            client.call("GetCapture", capture_id="nope")
        assert missing.value.code == "NOT_FOUND"
        with pytest.raises(hangar_client.HangarError) as refused:
            client.push(DATA / "jax-train.json")
        assert refused.value.code == "INVALID_ARGUMENT"
        with pytest.raises(ValueError, match="it has steps"):
            client.table("GetStepStats", "step", capture_id="run")
    with hangar_client.Client(free_address()) as client, pytest.raises(hangar_client.HangarError, match="hangar serve"):
        client.push(PLAIN)
