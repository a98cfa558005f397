"""Writes the seeds of the fuzzer's corpus. Run it with tests/ on PYTHONPATH."""

import gzip
import random
from pathlib import Path

from harness import forms
from harness.captures import US, Capture, Program
from harness.schemas import message

SEPARATOR = b"===="


def small_capture():
    capture, program = Capture(start_ns=10**18), Program()
    left = program.add("a", "parameter", [8, 8])
    dot = program.add(
        "dot.1", "dot", [8, 8], left, left, dot_dimensions={"lhs_contracting": [1], "rhs_contracting": [0]}
    )
    program.add("add.2", "add", [8, 8], dot, left)
    assignment = program.hlo.buffer_assignment
    for key, instruction in enumerate((left, dot)):
        assignment.buffers.add(id=key, size=256, defined_at={"instruction_id": instruction})
        assignment.allocations.add(size=256, is_parameter=key == 0, assigned=[{"buffer_id": key}])
    assignment.heap_traces.add(events=[{"kind": kind, "buffer_id": 1, "shared_buffer_id": 1} for kind in (0, 2, 1)])
    capture.program("jit_f(1)", program.hlo)
    main, worker = capture.thread(), capture.thread("tf_data_iterator_resource")
    for step in range(3):
        at = step * 100 * US
        main.add("train", at, 90 * US, _r=1, step_num=step)
        main.add("Iterator::Root", at + US, 20 * US, id=1)
        main.add("Iterator::Root::Prefetch", at + US, 19 * US, id=2, parent_id=1)
        main.add("PrefetchConsume", at + 19 * US, 1, element_id=step)
        main.add("MemoryAllocation", at + 25 * US, 1, allocator_name="gpu", bytes_allocated=step, addr=step)
        main.add("cuLaunchKernel", at + 30 * US, US, correlation_id=step + 1, device_id=0)
        worker.add("PrefetchProduce", at, 18 * US, element_id=step)
        worker.add("Iterator::Root::Prefetch::Map", at, 17 * US, id=3, parent_id=2)
        capture.stream().add(
            "gemm", at + 40 * US, 30 * US, correlation_id=step + 1, hlo_op="dot.1", hlo_module="jit_f", program_id=1
        )
    return capture


def nested_fusions():
    program, called = Program(), []
    for name in "inner", "outer", "main":
        body = program.begin(name)
        value = program.add(f"{name}.in", "parameter", [4])
        value = program.add(f"{name}.add", "add", [4], value, value, metadata={"op_name": b"f/add", "source_line": 3})
        if called:
            program.add(f"{name}.fusion", "fusion", [4], value, fusion_kind="kLoop", called_computation_ids=called)
        called = [body]
    return program.hlo.SerializeToString()


def tpu_capture():
    capture = Capture()
    core = capture.tpu()
    core.define(
        "%fusion.1", "fusion.1", [core.define("%add", "add")], hlo_category="loop fusion", flops=8, program_id=1
    )
    for step in range(3):
        core.line("Steps").add(str(step), step * 10 * US, 9 * US)
        core.line("XLA Modules").add("jit_f(1)", step * 10 * US, 8 * US, run_id=step, queue_id=0)
        core.line("XLA Ops").add("%fusion.1", step * 10 * US, 5 * US, device_offset_ps=step, device_duration_ps=US)
        core.line("_counters_").add("power", step * US, 0, value=1.5)
    return capture


def pieces(space, rng):
    """Each at the position that the target gives it."""
    splitter, index = forms.Splitter(rng, 0.3), message("hangar.splitter.ChunkMetadata")()
    splitter.split(space, index.message)
    for position, piece in enumerate(splitter.pieces, 1):
        index.chunks.add(size=len(piece), offset=position)
    return [*splitter.pieces, index.SerializeToString()]


def main():
    rng, tpu = random.Random(1), tpu_capture().data()
    seeds = {
        "xspace/seed-gpu": small_capture().data(),
        "xspace/seed-tpu": tpu,
        "hlo/seed-fusions": nested_fusions(),
        "hlo/seed-buffers": small_capture().space.planes[1].event_metadata[1].stats[0].bytes_value,
        "xspace/seed-gzip": gzip.compress(tpu, mtime=0),
        "merges/seed-drains": SEPARATOR.join(forms.drains(tpu, 2, rng)),
        "merges/seed-cpb": SEPARATOR.join(pieces(tpu_capture().space, rng)),
        "field/seed-map": b"planes[0].event_metadata[2].child_id" + SEPARATOR + tpu,
        "field/seed-numbers": b"1[0].3['2'].4[1].stats[0].int64Value" + SEPARATOR + tpu,
    } | {f"riegeli/seed-{name}": forms.riegeli([b"one" * 9, b"two"], name) for name in forms.COMPRESSIONS}
    for name, data in seeds.items():
        path = Path(__file__).parent / "corpus" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


if __name__ == "__main__":
    main()
