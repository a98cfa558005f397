"""Kills, power cuts, a full disk, damage, and clients that stall."""

import contextlib
import itertools
import os
import random
import signal
import subprocess
import tarfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest

from harness.schemas import HANGAR, ROOT
from harness.server import Server, hangar
from helpers import DATA, SAMPLE, eventually, fails, kept_files, one_event, own_capture

KILLS = int(os.environ.get("HANGAR_KILLS", "10"))
PLAIN = SAMPLE.read_bytes()


def churn(server, capture_id, files, chance, hosts):
    """Uploads, replaces and deletes until the server dies. Returns the two states that the capture may then have."""
    while True:
        host, data = chance.choice("ab"), chance.choice(files)
        after = {} if hosts and chance.random() < 0.2 else hosts | {host: data}
        try:
            if after:
                server.upload(data, capture_id=capture_id, host=host, replace=True)
            else:
                server.DeleteCapture(capture_id=capture_id)
        except grpc.RpcError:
            return hosts, after
        hosts = after


def stored(server, capture_id):
    """The capture's files by host, once all of it is seen to be whole."""
    captures = [each for each in server.ListCaptures().captures if each.capture_id == capture_id]
    if not captures:
        return {}
    server.VerifyCapture(capture_id=capture_id)
    rows = server.AggregateEvents(capture_id=capture_id).rows
    assert sum(row.count for row in rows) == sum(host.source_event_count for host in captures[0].hosts)
    return {host.name: server.download(capture_id=capture_id, host=host.name) for host in captures[0].hosts}


def crash_again_and_again(server, large, after_kill):
    chance, files = random.Random(1), [large, PLAIN, one_event(), own_capture("jax-scan")]
    states = {f"run-{index}": {} for index in range(4)}
    for turn in range(KILLS):
        with ThreadPoolExecutor(4) as pool:
            outcomes = {
                name: pool.submit(churn, server, name, files, random.Random(f"{turn}{name}"), hosts)
                for name, hosts in states.items()
            }
            time.sleep(chance.uniform(0, 0.25))
            server.process.kill()
        server.stop(signal.SIGKILL)
        after_kill()
        server.start()
        for name, outcome in outcomes.items():
            states[name] = stored(server, name)
            is_possible = states[name] in outcome.result()
            assert is_possible, f"{name} after kill {turn}"
    assert eventually(lambda: len(kept_files(server)) == sum(map(len, states.values())))


def test_kills_lose_nothing_acknowledged_and_leave_nothing_partial(own_server, large):
    crash_again_and_again(own_server, large, lambda: None)


def test_power_cuts_lose_nothing_acknowledged(tmp_path, large):
    log, folder = tmp_path / "syncs", tmp_path / "data"

    def drop_what_is_not_synced():
        synced = {(kind, int(inode)): rest for kind, inode, *rest in map(str.split, log.read_text().splitlines())}
        for path in [path for path in folder.rglob("*") if path.is_file()]:
            if path.name in synced.get(("folder", path.parent.stat().st_ino), ()):
                os.truncate(path, min(path.stat().st_size, int(*synced.get(("file", path.stat().st_ino), [0]))))
            else:
                path.unlink()
        # All that is left is on the disk.
        lines = [
            f"folder {path.stat().st_ino} {' '.join(os.listdir(path))}"
            if path.is_dir()
            else f"file {path.stat().st_ino} {path.stat().st_size}"
            for path in [folder, *folder.rglob("*")]
        ]
        log.write_text("\n".join(lines) + "\n")

    preload = ["env", f"LD_PRELOAD={HANGAR.with_name('hangar_sync_log.so')}", f"HANGAR_SYNC_LOG={log}"]
    with Server(folder, prefix=preload) as server:
        crash_again_and_again(server, large, drop_what_is_not_synced)


@pytest.fixture
def small_disk(tmp_path):
    """What to put in front of a command so that it finds one at `tmp_path`."""
    mount = f'mount -t tmpfs -o size=160m tmpfs {tmp_path} && exec "$@"'
    yield [ROOT / "tests/isolate.sh", "--mount", "sh", "-c", mount, "sh"]
    # In a chroot, the mount may have spread beyond its namespace.
    if tmp_path.is_mount():
        subprocess.run(["umount", tmp_path], check=True)


def test_a_full_disk_refuses_writes_serves_reads_and_recovers(tmp_path, small_disk, large):
    with Server(tmp_path / "data", prefix=small_disk) as server:
        server.upload(large, capture_id="before")
        filler = Path(f"/proc/{server.process.pid}/root{tmp_path}/filler")
        with filler.open("wb", buffering=0) as file, contextlib.suppress(OSError):
            while True:
                file.write(bytes(1 << 20))
        with fails("RESOURCE_EXHAUSTED", "disk is full"):
            server.upload(PLAIN, capture_id="during")

        def write_until_the_log_needs_room():
            while True:
                server.PinCapture(capture_id="before")

        with fails("RESOURCE_EXHAUSTED", "no space"):
            write_until_the_log_needs_room()
        assert stored(server, "before") == {"host0": large}
        filler.unlink()
        assert eventually(lambda: server.run("push", SAMPLE, "--id", "after", check=False).returncode == 0)
        assert [each.capture_id for each in server.ListCaptures().captures] == ["after", "before"]


def flip(path, share=0.5):
    data = bytearray(path.read_bytes())
    data[int(len(data) * share)] ^= 4
    path.write_bytes(data)


def test_a_flipped_byte_costs_one_capture_and_reanalysis_mends_its_records(own_server, large):
    server = own_server
    server.upload(large, capture_id="hit")
    server.upload(PLAIN, capture_id="spared")
    answer = server.AggregateEvents(capture_id="hit")
    server.stop()
    flip(max(server.data_dir.glob("db/*.sst"), key=lambda path: path.stat().st_size), 0.02)
    server.start()
    with fails("DATA_LOSS", "reanalyze"):
        server.AggregateEvents(capture_id="hit")
    verified = server.run("admin", "verify", check=False)
    assert (verified.returncode, verified.stdout, "hit: host" in verified.stderr) == (
        1,
        "1 of 2 captures are whole\n",
        True,
    )
    server.run("admin", "reanalyze")
    assert server.AggregateEvents(capture_id="hit") == answer
    server.run("admin", "verify")
    flip(max(server.data_dir.glob("originals/*"), key=lambda path: (path.stat().st_size, path.name)))
    for read in server.download, server.VerifyCapture, server.ReanalyzeCapture:
        with fails("DATA_LOSS", ""):
            read(capture_id="hit")
    assert stored(server, "spared") == {"host0": PLAIN}


def test_damage_in_the_log_is_never_taken_for_its_end(own_server):
    for index in range(3):
        own_server.upload(PLAIN, capture_id=f"run-{index}")
    own_server.stop(signal.SIGKILL)
    flip(max(own_server.data_dir.glob("db/*.log"), key=lambda path: path.stat().st_size))
    refused = hangar("serve", "--data-dir", own_server.data_dir, "--listen", "127.0.0.1:0", check=False, timeout=20)
    assert (refused.returncode, "Corruption" in refused.stderr, len(kept_files(own_server))) == (1, True, 3)


def test_a_store_of_the_first_format_opens_whole(tmp_path):
    with tarfile.open(DATA / "store-1.tar.gz") as archive:
        archive.extractall(tmp_path)
    with Server(tmp_path / "store") as server:
        assert stored(server, "train") == {"host0": PLAIN}
        assert server.GetCapture(capture_id="train").labels == {"job": "classifier"}
        assert server.GetStepStats(capture_id="train").step_count == 6
        assert server.GetOpStats(capture_id="train").op_time_ps > 0


def upload_that_waits(server, go_on):
    call, request = server.method("UploadCapture")

    def pieces():
        yield request(capture_id="slow", data=PLAIN)
        go_on.wait(30)

    future = call.future(pieces())
    assert eventually(lambda: kept_files(server))
    return future


def test_clients_that_stall_are_cut_off_and_leave_nothing(tmp_path, large):
    go_on = threading.Event()
    with Server(tmp_path / "data", "--stall-limit", "300ms") as server:
        assert upload_that_waits(server, go_on).code().name == "CANCELLED"
        go_on.set()
        assert eventually(lambda: not kept_files(server))
        for host in "abcd":
            server.upload(large, capture_id="run", host=host)
        unread = server.ExportTrace(capture_id="run", format="FORMAT_JSON")
        next(unread)
        server.DeleteCapture(capture_id="run")
        assert eventually(lambda: not kept_files(server))


def test_a_deadline_stops_the_work(own_server, large):
    call, request = own_server.method("UploadCapture")
    with fails("DEADLINE_EXCEEDED", ""):
        call(itertools.repeat(request(data=large[:1000])), timeout=0.2)
    assert eventually(lambda: "CANCELLED" in own_server.log() and not kept_files(own_server))


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_lets_uploads_finish(own_server, stop):
    go_on = threading.Event()
    future = upload_that_waits(own_server, go_on)
    own_server.process.send_signal(stop)
    time.sleep(0.2)
    go_on.set()
    assert (future.result().capture_id, own_server.process.wait(30)) == ("slow", 0)
    own_server.restart()
    assert stored(own_server, "slow") == {"host0": PLAIN}
