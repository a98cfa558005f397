"""Captures of one training job, made large in one way at a time: `python -m bench.shapes FOLDER`."""

import random
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from harness.captures import NS, US, Capture, Program

START_NS = 1_800_000_000 * 10**9


@dataclass(frozen=True)
class Job:
    """Each step waits for tf.data, launches kernels that allocate, and ends in a collective."""

    hosts: int = 1
    steps: int = 10
    kernels: int = 20  # In each step.
    ops: int = 20
    threads: int = 2
    streams: int = 1
    depth: int = 3

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        for host in range(self.hosts):
            (folder / f"host{host}.xplane.pb").write_bytes(self._capture(random.Random(host)).data())

    def _capture(self, chance):
        capture = Capture(START_NS)
        capture.program("jit_train(1)", self._program(self.ops).hlo)
        for other in range(self.ops // 100):
            capture.program(f"jit_helper{other}({other + 2})", self._program(5).hlo)
        step_ps = (self.kernels + self.depth // 100 + 20) * 10 * US
        for step in range(self.steps):
            at = step * step_ps
            capture.thread().add("train", at, step_ps - US, _r=1, step_num=step)
            self._add_input(capture.thread(), at + US)
            self._add_kernels(capture, step, at + 100 * US, chance)
            for level in range(self.depth):
                capture.thread("python").add(f"call{level % 50}", at + level * NS, step_ps - US - 2 * level * NS)
            for thread in range(self.threads):
                capture.thread(f"worker{thread}").add("work", at + thread * NS, chance.randrange(9000) * NS)
            capture.plane("/device:GPU:0").line("_counters_").add("power", at, 0, value=chance.random())
        return capture

    @staticmethod
    def _program(ops):
        program = Program()
        plan = program.hlo.buffer_assignment
        heap, events = plan.allocations.add(size=ops << 12), plan.heap_traces.add().events
        last = program.add("input", "parameter", [32, 32])
        for op in range(ops):
            source = {"op_name": b"jit(train)/block%d/layer%d/tanh" % (op // 100, op // 4), "source_line": op}
            last = program.add(f"tanh.{op}", "tanh", [32, 32], last, metadata=source | {"source_file": b"model.py"})
            plan.buffers.add(id=last, size=1 << 12, defined_at={"instruction_id": last})
            heap.assigned.add(buffer_id=last)
            events.add(buffer_id=last, instruction_name=b"tanh.%d" % op)
        return program

    def _add_input(self, thread, at):
        name = "Iterator::Root"
        for stage in range(2 + self.depth // 100):
            thread.add(name, at + stage * NS, 90 * US - 2 * stage * NS, id=stage + 1, parent_id=stage)
            name += "::Map"

    def _add_kernels(self, capture, step, at, chance):
        for kernel in range(self.kernels + 1):
            launch, start = step * (self.kernels + 1) + kernel + 1, at + kernel * 10 * US
            op = (step * self.kernels + kernel) % self.ops
            source = {"hlo_op": f"tanh.{op}", "hlo_module": "jit_train", "program_id": 1}
            name, stats = ("ncclAllReduce", {}) if kernel == self.kernels else (f"tanh_{op}", source)
            capture.thread().add("launch", start, US, correlation_id=launch)
            stream = capture.stream(op % self.streams % 8, gpu=op % self.streams // 8)
            stream.add(name, start + US, chance.randrange(1000, 9000) * NS, correlation_id=launch, **stats)
            if kernel % 10 == 0:
                sizes = {"bytes_allocated": launch << 8, "allocation_bytes": 256}
                capture.thread().add(
                    "MemoryAllocation", start, 0, allocator_name="bfc", addr=launch, tf_op=name, **sizes
                )


def tenfold(job, *fields):
    return job, replace(job, **{field: 10 * getattr(job, field) for field in fields})


# By name, a job of the usual size and one that is ten times as large.
SHAPES = {
    "events": tenfold(Job(steps=50, kernels=2000, ops=200), "kernels"),
    "tracks": tenfold(Job(kernels=200, ops=200, threads=2000, streams=20), "threads", "streams"),
    "names": tenfold(Job(kernels=5000, ops=10_000), "kernels", "ops"),
    "hosts": tenfold(Job(hosts=100, kernels=200, ops=200), "hosts"),
    "steps": tenfold(Job(steps=5000, kernels=5), "steps"),
    "nesting": tenfold(Job(depth=10_000), "depth"),
}


if __name__ == "__main__":
    for name, jobs in SHAPES.items():
        for job, suffix in zip(jobs, ("1x", "10x"), strict=True):
            job.write(Path(sys.argv[1], f"{name}-{suffix}"))
