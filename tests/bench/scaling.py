"""How ingest and queries grow with the number of iterator events."""

import os
import statistics
import tempfile
from pathlib import Path

from bench.contenders import Hangar, timed
from bench.rounds import fresh
from harness.captures import US, Capture

HEADINGS = [
    "File, MB",
    "Push, ms",
    "Server's own code, ns of CPU an event",
    "Peak memory, MB",
    "Pipeline stats, ms",
    "Metadata, ms",
]
BATCH = 48
EVENTS_PER_STEP = 2 * BATCH + 3
STEPS_PER_LINE = 100


def write_pipeline(path, iterator_events):
    """A prefetched, batched map. Lines that share an id are one thread, so each stretch is one line moved in time."""
    capture = Capture()
    consumer, producer = capture.thread("python"), capture.thread("tf_data_iterator_resource")
    step_ps = (BATCH + 2) * US
    for step in range(STEPS_PER_LINE):
        at = step * step_ps
        consumer.add("Iterator::Root", at, step_ps - 1, id=1)
        consumer.add("Iterator::Root::Prefetch", at, step_ps - 2, id=2, parent_id=1)
        consumer.add("PrefetchConsume", at + step_ps - 10, 1, element_id=step)
        producer.add("PrefetchProduce", at, step_ps - US, element_id=step)
        producer.add("Iterator::Root::Prefetch::BatchV2", at, step_ps - US, id=3, parent_id=2)
        for member in range(BATCH):
            producer.add("Iterator::Root::Prefetch::BatchV2::Map", at + member * US, US - 1 - step, id=4, parent_id=3)
            producer.add(
                "Iterator::Root::Prefetch::BatchV2::Map::Range", at + member * US, 1000 + member, id=5, parent_id=4
            )
    plane = capture.plane("/host:CPU").proto
    lines = [type(line).FromString(line.SerializeToString()) for line in plane.lines]
    del plane.lines[:]
    for stretch in range(iterator_events // (EVENTS_PER_STEP * STEPS_PER_LINE)):
        for line in lines:
            line.timestamp_ns = stretch * STEPS_PER_LINE * step_ps // 1000
            plane.lines.append(line)
    path.write_bytes(capture.data())


def rows():
    for count in (1_000_000, 10_000_000, 30_000_000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "host0.xplane.pb")
            write_pipeline(path, count)
            with fresh(lambda data, path=path: Hangar(path, data)) as tool:
                push, _ = timed(tool.load)
                ticks = Path(f"/proc/{tool.server.process.pid}/stat").read_text().split()[13]
                own_seconds = int(ticks) / os.sysconf("SC_CLK_TCK")
                stats, reply = timed(lambda: tool.server.GetDataPipelineStats(capture_id="run"))
                assert reply.bottlenecks[0].iterator_name == "Map"
                metadata = statistics.median(
                    timed(lambda: tool.server.GetTraceMetadata(capture_id="run"))[0] for _ in range(200)
                )
                figures = [path.stat().st_size / 1e6, push * 1e3, own_seconds / count * 1e9, tool.peak_bytes() / 1e6]
                yield [
                    f"{count:,} iterator events",
                    *(f"{figure:,.0f}" for figure in figures),
                    f"{stats * 1e3:.2f}",
                    f"{metadata * 1e3:.2f}",
                ]
