"""Uploads: repeats, races, crashes and bad input."""

import gzip
import os
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.captures import MS, NS, US, Capture
from harness.server import Server, hangar
from helpers import SAMPLE, counts, events_of, eventually, fails, kept_files, one_event, own_capture

START_NS = 1_800_000_000 * 10**9
QUERIES = [
    "GetTraceMetadata",
    "GetTraceEvents",
    "SearchEvents",
    "AggregateEvents",
    "GetOpProfile",
    "GetOpStats",
    "GetStepStats",
    "GetDataPipelineStats",
    "GetMemoryProfile",
]


def test_the_same_bytes_are_stored_once_and_others_need_replace(own_server):
    first, second = one_event("first"), one_event("second")
    assert not own_server.upload(first, capture_id="run", labels={"a": "1"}).already_stored
    assert own_server.upload(first, capture_id="run", labels={"b": "2"}).already_stored
    assert dict(own_server.GetCapture(capture_id="run").labels) == {"a": "1", "b": "2"}
    with fails("ALREADY_EXISTS", "replace"):
        own_server.upload(second, capture_id="run")
    assert own_server.download(capture_id="run") == first
    own_server.upload(second, capture_id="run", replace=True)
    assert [event.name for event in events_of(own_server, "run")] == ["second"]
    assert eventually(lambda: len(kept_files(own_server)) == 1)


def test_a_replacement_that_is_refused_keeps_the_old_bytes(server, push):
    capture_id = push(one_event())
    with fails("INVALID_ARGUMENT", "host0.*cut short"):
        server.upload(one_event()[:-3], capture_id=capture_id, replace=True)
    assert server.download(capture_id=capture_id) == one_event()


def test_of_racing_uploads_for_one_host_exactly_one_wins(server):
    def attempt(index):
        try:
            return server.upload(one_event(f"racer {index}"), capture_id="race") and index
        except Exception as error:
            return error.code().name

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(attempt, range(8)))
    (winner,) = (result for result in results if result != "ALREADY_EXISTS")
    assert server.download(capture_id="race") == one_event(f"racer {winner}")


def test_answers_do_not_depend_on_threads_or_order_of_arrival(tmp_path, large):
    hosts = {
        "a": SAMPLE.read_bytes(),
        "b": own_capture("tensorflow/strategy"),
        "c": own_capture("tensorflow/keras_fed"),
        "d": large,
    }
    answers = []
    for threads, order in (1, "abcd"), (4, "dcba"):
        with Server(tmp_path / order, "--threads", str(threads)) as server, ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda host, server=server: server.upload(hosts[host], capture_id="run", host=host), order))
            answers.append([getattr(server, query)(capture_id="run") for query in QUERIES])
    assert answers[0] == answers[1]


def test_a_cancelled_upload_leaves_nothing(own_server):
    call, request = own_server.method("UploadCapture")
    sent, finish = threading.Event(), threading.Event()

    def whole_file_but_no_end():
        yield request(capture_id="run", data=SAMPLE.read_bytes())
        sent.set()
        finish.wait()

    future = call.future(whole_file_but_no_end())
    sent.wait()
    future.cancel()
    finish.set()
    own_server.restart()
    assert not own_server.ListCaptures().captures
    assert not kept_files(own_server)


def test_deleting_returns_the_disk_and_spares_a_download_in_progress(own_server, large):
    before = own_server.disk_bytes()
    own_server.upload(large, capture_id="run")
    stream = own_server.DownloadCapture(capture_id="run")
    first = next(stream).data
    own_server.DeleteCapture(capture_id="run")
    assert first + b"".join(piece.data for piece in stream) == large
    with fails("NOT_FOUND", "no capture run"):
        own_server.GetTraceMetadata(capture_id="run")
    assert eventually(lambda: not kept_files(own_server) and own_server.disk_bytes() < before + len(large) / 20)


BAD_INPUT = {
    "empty": (b"", "empty.*2 GB"),
    "cut": (SAMPLE.read_bytes()[:30_000], "cut short.*byte 30000"),
    "gzip": (gzip.compress(b'{"traceEvents": []}'), "gzip"),
    "json": (b'\n  {"traceEvents": []}', "JSON"),
    "json with a mark": (b'\xef\xbb\xbf[{"ph": "X"}]', "JSON"),
    "lfs": (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS"),
    "page": (b"<!DOCTYPE html><title>404</title>", "HTML"),
    "zeros": (bytes(1000), "not an XSpace"),
    "zero tail": (SAMPLE.read_bytes() + bytes(100), "damaged"),
    "as text": (SAMPLE.read_bytes().decode(errors="replace").encode(), "converted it as text"),
    "other protobuf": (b"\x08\x01\x12\x03abc", "not an XSpace"),
    "perfetto": (b"\x0a\x04\x40\x01\x50\x01", "not an XSpace"),
}


@pytest.mark.parametrize("name", BAD_INPUT)
def test_bad_input_is_refused_with_its_cause(server, name):
    data, cause = BAD_INPUT[name]
    with fails("INVALID_ARGUMENT", cause):
        server.upload(data, capture_id="bad")
    with fails("NOT_FOUND", "bad"):
        server.GetCapture(capture_id="bad")


@pytest.mark.parametrize(
    ("header", "code", "cause"),
    [
        ({"capture_id": "../up"}, "INVALID_ARGUMENT", "letters, digits"),
        ({"host": "h" * 201}, "INVALID_ARGUMENT", "1 to 200"),
        ({"labels": {"": "x"}}, "INVALID_ARGUMENT", "label"),
        ({"size_bytes": 5}, "INVALID_ARGUMENT", "size_bytes is 5"),
        ({"size_bytes": 1 << 40}, "RESOURCE_EXHAUSTED", "32 GiB"),
    ],
)
def test_a_bad_header_is_refused(server, header, code, cause):
    with fails(code, cause):
        server.upload(one_event(), **header)


def test_a_capture_with_no_events_answers_every_query(server, push):
    capture = Capture()
    capture.space.errors.append(b"CUPTI failed \xff")
    capture.thread()
    capture_id = push(capture)
    for query in QUERIES:
        reply = getattr(server, query)(capture_id=capture_id)
        assert counts(reply)["no_events"] == 1
        assert any("CUPTI failed" in diagnostic.message for diagnostic in reply.diagnostics)


def test_what_is_odd_is_repaired_marked_and_counted(server, push):
    capture = Capture(START_NS)
    thread = capture.thread()
    thread.add("late", 9 * US, US)
    thread.add(b"cut \xe2\x82", 5 * US, US)
    thread.add("negative", 10 * US, -3)
    thread.add("endless", 11 * US, 2**63 - 1)
    thread.add("wrapped", (START_NS * NS + 12 * US + 2**63) % 2**64 - 2**63, US)
    thread.proto.events.add(metadata_id=-77, offset_ps=13 * US)
    thread.proto.events.add(metadata_id=thread.plane.define("sum"), num_occurrences=4, duration_ps=2 * US)
    thread.plane.line("stray", timestamp_ns=START_NS + 1_000_000).add("absolute", 0, US)
    found = server.SearchEvents(capture_id=push(capture))
    assert [
        (event.name, event.start_ps, event.duration_ps, event.repaired, event.aggregated) for event in found.events
    ] == [
        ("sum", 0, 2 * US, False, True),
        ("cut \ufffd", 5 * US, US, False, False),
        ("late", 9 * US, US, False, False),
        ("negative", 10 * US, 0, True, False),
        ("endless", 11 * US, 0, True, False),
        ("wrapped", 12 * US, US, True, False),
        ("(no metadata)", 13 * US, 0, False, False),
        ("absolute", MS, US, False, False),
    ]
    assert counts(found) == {
        "absolute_timestamp": 1,
        "aggregated_events": 1,
        "impossible_time": 2,
        "invalid_utf8": 1,
        "missing_metadata": 1,
        "negative_duration": 1,
        "unsorted_events": 2,
    }


def test_captures_are_listed_by_label_in_pages_newest_first(own_server):
    for index in range(5):
        own_server.upload(one_event(), capture_id=f"run-{index}", labels={"odd": str(index % 2)})
    pages = own_server.pages("ListCaptures", labels={"odd": "0"}, page_size=2)
    assert [[capture.capture_id for capture in page.captures] for page in pages] == [["run-4", "run-2"], ["run-0"]]


def test_the_server_guards_its_address_and_directory(own_server, tmp_path):
    def serve(*flags):
        return hangar("serve", *flags, check=False, timeout=20)

    exposed = serve("--data-dir", tmp_path / "new", "--listen", "0.0.0.0:0")
    assert (exposed.returncode, "--insecure" in exposed.stderr, (tmp_path / "new").exists()) == (2, True, False)
    assert "cannot listen" in serve("--data-dir", tmp_path / "new", "--listen", own_server.address).stderr
    assert "another server is using" in serve("--data-dir", own_server.data_dir, "--listen", "127.0.0.1:0").stderr
    (tmp_path / "new/FORMAT").write_text("hangar store 99\n")
    assert "hangar store 99" in serve("--data-dir", tmp_path / "new", "--listen", "127.0.0.1:0").stderr
    assert os.stat(own_server.data_dir).st_mode & 0o077 == 0


def test_a_lost_catalog_does_not_cost_the_originals(tmp_path):
    with Server(tmp_path / "data") as server:
        server.upload(SAMPLE.read_bytes(), capture_id="run")
    (tmp_path / "data/db").rename(tmp_path / "lost")
    assert "still holds captures" in hangar("serve", "--data-dir", tmp_path / "data", check=False, timeout=20).stderr
    (original,) = kept_files(server)
    assert subprocess.run(["zstd", "-dc", original], capture_output=True, check=True).stdout == SAMPLE.read_bytes()


def test_a_request_that_does_not_parse_is_refused_by_name(server):
    with fails("INVALID_ARGUMENT", "no GetOpStatsRequest"):
        server.channel.unary_unary("/hangar.v1.Hangar/GetOpStats")(b"\x0a\x01\xff")
