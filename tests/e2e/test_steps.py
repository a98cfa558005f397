"""Step times, their parts, the verdict, and allocators."""

import pytest

from harness.captures import MS, US, Capture
from helpers import counts, own_capture, parts_of


def add_step(capture, number, start_us, marker_us, kernels):
    """`kernels` are (name, stream, start, duration), in microseconds of the capture."""
    capture.thread().add("train", start_us * US, marker_us * US, _r=1, step_num=number)
    for index, (name, stream, at_us, duration_us) in enumerate(kernels):
        capture.thread().add("launch", start_us * US + index, 1, correlation_id=100 * number + index)
        capture.stream(stream).add(name, at_us * US, duration_us * US, correlation_id=100 * number + index)


def test_each_moment_of_a_step_counts_for_one_part(server, push):
    capture = Capture()
    for number, at in enumerate([0, 120]):
        add_step(
            capture,
            number,
            at,
            100,
            [("MemcpyH2D", 3, at + 10, 15), ("gemm", 1, at + 20, 20), ("ncclAllReduce", 2, at + 30, 60)],
        )
        capture.thread("input").add("Iterator::Root", at * US, 12 * US, id=1, _ct=0, _c=number)
        capture.thread().add("ask", at * US + 5, 1, _pt=0, _p=number)
    stats = server.GetStepStats(capture_id=push(capture))
    step = stats.steps[0]
    assert (step.duration_ps, step.period_ps) == (100 * US, 120 * US)
    assert parts_of(step.breakdown) == (20 * US, 50 * US, 10 * US, 10 * US, 10 * US)
    assert stats.between_steps.idle_ps == 20 * US
    assert stats.verdict.startswith("The job is bound by communication: 45.5%")


def test_steps_that_are_dispatched_ahead_are_timed_on_the_device(server, push):
    capture = Capture()
    for number in range(4):
        add_step(capture, number, 10 * number, 5, [("gemm", 1, 5 + 1000 * number, 1000)])
    stats = server.GetStepStats(capture_id=push(capture), first_step=1)
    assert [(step.name, step.duration_ps, step.breakdown.idle_ps) for step in stats.steps] == [
        (f"train {n}", MS, 0) for n in (1, 2, 3)
    ]


def test_a_step_is_as_slow_as_its_slowest_host_and_repeated_numbers_stay_apart(server, push):
    hosts = [Capture(), Capture()]
    for turn, number in enumerate([0, 1, 0, 1]):
        for index, host in enumerate(hosts):
            host.thread().add("train", turn * MS, (100 + turn + 10 * index) * US, _r=1, step_num=number)
    pages = list(server.pages("GetStepStats", capture_id=push(*hosts), page_size=3))
    steps = [step for page in pages for step in page.steps]
    assert [(step.step_number, step.duration_ps // US, len(step.hosts)) for step in steps] == [
        (0, 110, 2),
        (1, 111, 2),
        (0, 112, 2),
        (1, 113, 2),
    ]
    assert pages[0].duration.p50_ps == 111 * US


@pytest.mark.parametrize(
    ("launches", "steps"),
    [("ixABABABAB", 4), ("AAABAAABAAAB", 3), ("AABBAABBAABB", 3), ("ABCABCABCeABCABCABCABCABC", 8), ("ABCD", 0)],
)
def test_steps_are_inferred_from_the_cycle_of_programs(server, push, launches, steps):
    capture = Capture()
    for index, program in enumerate(launches):
        capture.tpu().line("XLA Modules").add(f"{program}({ord(program)})", index * MS, 900 * US)
        capture.tpu().line("XLA Ops").add(f"op {program}", index * MS, 900 * US)
    stats = server.GetStepStats(capture_id=push(capture))
    assert len(stats.steps) == steps
    assert ("inferred_steps" if steps else "no_steps") in counts(stats)


def test_steps_of_real_jax_are_inferred_without_markers(server, push):
    stats = server.GetStepStats(capture_id=push(own_capture("jax-scan")))
    assert (len(stats.steps), "inferred" in stats.source_description) == (6, True)


def test_an_allocators_peak_survives_thinning_with_what_was_live(server, push):
    capture = Capture()
    in_use = 1000

    def record(time_us, size, address, op=""):
        nonlocal in_use
        in_use += size
        capture.thread(f"thread {time_us % 2}").add(
            "MemoryAllocation" if size > 0 else "MemoryDeallocation",
            time_us * US,
            0,
            allocator_name="GPU_0_bfc",
            addr=address,
            bytes_allocated=in_use,
            bytes_reserved=7,
            bytes_available=9000 - in_use,
            allocation_bytes=abs(size),
            fragmentation=0.25,
            tf_op=op,
        )

    record(0, 300, 1, "weights")
    for turn in range(1, 2000):
        record(2 * turn, 5000 if turn == 777 else 10, 2, "scratch")
        record(2 * turn + 1, -5000 if turn == 777 else -10, 2)
    (allocator,) = server.GetMemoryProfile(capture_id=push(capture)).allocators
    assert (allocator.name, allocator.peak_bytes, allocator.peak_time_ps, allocator.fragmentation) == (
        "GPU_0_bfc",
        6307,
        1554 * US,
        0.25,
    )
    assert max(allocator.timeline.bytes_in_use) == 6307
    assert len(allocator.timeline.time_ps) <= 500
    assert [(live.op, live.size_bytes) for live in allocator.live_at_peak] == [
        ("scratch", 5000),
        ("(allocated before the capture)", 1000),
        ("weights", 300),
        ("(reserved)", 7),
    ]


@pytest.mark.parametrize("marked", [True, False])
def test_an_idle_device_names_the_calls_that_it_waits_for(server, push, marked):
    capture = Capture()
    thread = capture.thread()
    for number in range(5):
        at = 100 * number
        thread.add("load", at * US, 80 * US)
        for part in range(4):
            thread.add("decode", (at + 20 * part) * US, 15 * US)
        if marked:
            thread.add("train", (at + 80) * US, 20 * US, _r=1, step_num=number)
        thread.add("PjitFunction(train)", (at + 80) * US, US, correlation_id=number + 1)
        capture.stream().add("gemm", (at + 80) * US, 20 * US, correlation_id=number + 1)
    capture_id = push(capture)
    stats = server.GetStepStats(capture_id=capture_id)
    assert [(each.name, each.idle_ps) for each in stats.idle_causes] == [("load", 320 * US), ("decode", 240 * US)]
    assert stats.verdict.endswith('For 100.0% of the idle time, the host is in "load". For 75.0%, it is in "decode".')
    assert server.GetStepStats(capture_id=capture_id, first_step=3).idle_causes[0].idle_ps == 80 * US
    assert f"Next: hangar top {capture_id} --step 2" in server.run("steps", capture_id).stdout
