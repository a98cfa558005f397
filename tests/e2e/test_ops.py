"""The op profile and the op table."""

import json

import pytest

from harness.captures import MS, US, Capture, Program
from helpers import DATA, SAMPLE, counts, events_of, op_rows, own_capture, walk


def add_tpu_op(capture, name, start_us, duration_us, category="loop fusion", **metadata):
    text = f"%{name} = f32[] op()"
    capture.tpu().define(
        text, name, hlo_category=category, program_id=1, **{"flops": 0, "bytes_accessed": 0} | metadata
    )
    capture.tpu().line("XLA Ops").add(text, start_us * US, duration_us * US)
    return text


def test_a_tpu_tree_has_containers_duplicates_and_idle_and_adds_up(server, push):
    capture = Capture()
    capture.tpu().line("Steps").add("0", 0, 100 * US)
    add_tpu_op(capture, "while.1", 0, 60, "while", flops=2 * 10**9)
    add_tpu_op(capture, "fusion.1", 5, 20, flops=10**9, source="model.py:12")
    add_tpu_op(capture, "fusion.2", 30, 20, flops=10**9, deduplicated_name="fusion.1")
    add_tpu_op(capture, "copy.1", 70, 10, "data formatting", bytes_accessed=5 * 10**6)
    reply = server.GetOpProfile(capture_id=push(capture))
    root = reply.profile.by_category
    assert [(node.name, node.metrics.raw_time / US) for node in walk(root)] == [
        ("by_category", 100),
        ("loop fusion", 40),
        ("fusion.1 and its duplicate(s)", 40),
        ("fusion.1", 20),
        ("fusion.2", 20),
        ("IDLE", 30),
        ("while", 20),
        ("while.1", 20),
        ("data formatting", 10),
        ("copy.1", 10),
    ]
    assert root.metrics.flops == root.children[0].metrics.flops == pytest.approx(0.2)
    assert root.children[3].metrics.bandwidth_utils[0] == pytest.approx(0.5)
    assert root.children[0].children[0].xla.source_info.line_number == 12
    assert "device span" in reply.timing


def test_a_tree_too_large_for_a_reply_is_cut_and_can_be_walked(server, push):
    capture = Capture()
    for index in range(400):
        child = capture.tpu().define(f"%inner.{index} = " + "x" * 20_000, f"inner.{index}", children=[2 * index + 2])
        add_tpu_op(capture, f"fusion.{index}", index, 1, f"kind {index % 2}", children=[child])
    capture_id = push(capture)
    cut = server.GetOpProfile(capture_id=capture_id)
    assert "tree_cut" in counts(cut)
    kind = cut.profile.by_category.children[0]
    assert (kind.num_children, len(kind.children), kind.children[0].num_children, len(kind.children[0].children)) == (
        200,
        100,
        1,
        0,
    )
    rest = server.GetOpProfile(
        capture_id=capture_id, path=[kind.name], skip_children=100, max_depth=1
    ).profile.by_category
    assert len({node.name for node in [*kind.children, *rest.children]}) == 200
    leaf = server.GetOpProfile(capture_id=capture_id, path=[kind.name, "fusion.0@1"], max_depth=1).profile.by_category
    assert [node.name for node in leaf.children] == ["inner.0"]


def run_on_gpu(server, push, program, *names):
    capture = Capture()
    capture.program("jit_f(7)", program.hlo)
    for index, name in enumerate(names):
        capture.stream().add("kernel", index * MS, MS, hlo_op=name, hlo_module="jit_f", program_id=7)
    return op_rows(server, push(capture))


def test_a_fusion_costs_its_instructions_and_reads_only_what_it_slices(server, push):
    program = Program()
    adder = program.begin("adder")
    program.add("sum", "add", [], program.add("a", "parameter", []), program.add("b", "parameter", []))
    body = program.begin("body")
    part = program.add("part", "slice", [10, 100], program.add("p", "parameter", [1000, 100]))
    program.add(
        "total",
        "reduce",
        [10],
        program.add("square", "multiply", [10, 100], part, part),
        called_computation_ids=[adder],
    )
    program.begin("entry")
    x = program.add("x", "parameter", [1000, 100])
    program.add("fusion.1", "fusion", [10], x, fusion_kind="kInput", called_computation_ids=[body])
    program.add("dot.2", "dot", [1000, 1000], x, x, dot_dimensions={"lhs_contracting": [1], "rhs_contracting": [1]})
    program.add("opaque.3", "custom-call", [1], x, custom_call_target="mine")
    rows = run_on_gpu(server, push, program, "fusion.1", "dot.2", "opaque.3")
    assert (rows["fusion.1"].category, rows["fusion.1"].flops, rows["fusion.1"].bytes_accessed) == (
        "input fusion",
        1000 + 990,
        4 * 1010,
    )
    assert rows["dot.2"].flops == 2 * 1000 * 1000 * 100
    assert rows["dot.2"].roofline.flop_utilization == pytest.approx(2e8 / 1e-3 / (132 * 1.98e9 * 4096))
    assert rows["dot.2"].roofline.bound == rows["dot.2"].roofline.BOUND_HBM
    assert not any(rows["opaque.3"].HasField(field) for field in ("flops", "bytes_accessed", "roofline"))


def test_library_calls_cost_what_their_native_forms_do(server, push):
    program = Program()
    images, filters, outputs = [8, 3, 10], [16, 3, 3], [8, 16, 10]
    image, kernel, output = (
        program.add(f"p{i}", "parameter", shape) for i, shape in enumerate([images, filters, outputs])
    )
    convolution = {
        "window": {"dimensions": [{"size": 3, "stride": 1, "padding_low": 1, "padding_high": 1}]},
        "convolution_dimensions": {
            "input_feature": 1,
            "output_feature": 1,
            "kernel_input_feature": 1,
            "input_spatial": [2],
            "output_spatial": [2],
            "kernel_spatial": [2],
        },
    }
    program.add("native", "convolution", outputs, image, kernel, **convolution)
    calls = {
        "Forward": (outputs, image, kernel),
        "BackwardInput": (images, output, kernel),
        "BackwardFilter": (filters, image, output),
    }
    for name, arguments in calls.items():
        program.add(name, "custom-call", *arguments, custom_call_target=f"__cudnn$conv{name}", **convolution)
    narrow = program.add("narrow", "parameter", [64, 32], element_type=Program.F8)
    gemm = json.dumps({"gemm_backend_config": {"dot_dimension_numbers": {"lhs_contracting_dimensions": ["1"]}}})
    program.hlo.module.payloads.append(gemm.encode())
    program.add(
        "gemm",
        "custom-call",
        [64, 64],
        narrow,
        narrow,
        custom_call_target="__cublas$lt$matmul$f8",
        backend_config_payload={"id": 0},
    )
    heads = program.add("heads", "parameter", [2, 128, 4, 64])
    attention = json.dumps(
        {"cudnn_fmha_backend_config": {"intermediate_tensor_shape": {"dimensions": ["2", "4", "128", "128"]}}}
    )
    program.add(
        "attention",
        "custom-call",
        [1],
        heads,
        heads,
        heads,
        custom_call_target="__cudnn$fmhaSoftmax",
        backend_config=attention,
    )
    rows = run_on_gpu(server, push, program, "native", *calls, "gemm", "attention")
    # Two of the 30 taps fall on padding.
    assert {rows[name].flops for name in ["native", *calls]} == {2 * 8 * 3 * 16 * 28}
    assert (rows["gemm"].flops, rows["gemm"].bf16_flops) == (2 * 64 * 64 * 32, 64 * 64 * 32)
    assert rows["attention"].flops == 4 * 2 * 4 * 128 * 128 * 64


def test_an_instruction_with_kernels_on_two_streams_counts_once_a_run(server, push):
    program = Program()
    x = program.add("x", "parameter", [100])
    program.add("add.2", "add", [100], program.add("add.1", "add", [100], x, x), x)
    capture = Capture()
    capture.program("jit_f(7)", program.hlo)
    for launch, (op, kernel, stream) in enumerate(
        [("add.1", "a", 1), ("add.1", "b", 2), ("add.1", "a", 1), ("add.2", "c", 1)] * 3
    ):
        capture.stream(stream).add(
            kernel, launch * US, US, hlo_op=op, hlo_module="jit_f", program_id=7, correlation_id=launch + 1
        )
    capture_id = push(capture)
    row = op_rows(server, capture_id)["add.1"]
    assert (row.occurrences, row.kernel_count, row.flops) == (3, 9, 300)
    assert [
        event.name for event in events_of(server, capture_id, derived=True) if event.track == "XLA Modules - from #1"
    ] == ["jit_f(7)"] * 3


def test_a_command_buffers_kernels_find_their_fusions_and_damaged_hlo_costs_only_details(server, push):
    program = Program()
    body = program.begin("body")
    program.add("negated", "negate", [50], program.add("p", "parameter", [50]))
    program.begin("entry")
    program.add(
        "loop_fusion.3",
        "fusion",
        [50],
        program.add("x", "parameter", [50]),
        fusion_kind="kLoop",
        called_computation_ids=[body],
    )
    capture = Capture()
    capture.program("jit_f(7)", program.hlo)
    capture.program("jit_g(8)", b"\xff\xff")
    capture.stream().add("loop_fusion_3", 0, US, hlo_op="command_buffer", program_id=7)
    capture.stream().add("library_kernel", US, US, hlo_op="command_buffer", program_id=7)
    capture.stream().add("other", 2 * US, 2 * US, hlo_op="dot.5", program_id=8, name="jit(g)/layer/dot_general")
    stats = server.GetOpStats(capture_id=push(capture))
    assert [(row.name, row.category, row.scope, row.flops) for row in stats.rows] == [
        ("dot.5", "dot", "jit(g)/layer", 0),
        ("library_kernel", "kernel", "", 0),
        ("loop_fusion.3", "loop fusion", "", 50),
    ]
    assert (stats.costed_time_fraction, stats.uncosted_time_fraction, counts(stats)["damaged_hlo"]) == (0.25, 0.75, 1)


def test_kernels_are_told_apart_by_launch_shape(server, push):
    capture = Capture()
    for index, grid in enumerate(["8,1,1", "8,1,1", "4,1,1"]):
        capture.stream().add(
            "sm90_xmma_gemm_bf16",
            index * US,
            US,
            kernel_details=f"regs:96 static_shared:16 dynamic_shared:32 grid:{grid} block:128,1,1 occ_pct:25",
        )
    rows = server.GetOpStats(capture_id=push(capture), group_by="GROUP_BY_KERNEL").rows
    assert [(row.launch.grid, row.occurrences) for row in rows] == [("8,1,1", 2), ("4,1,1", 1)]
    launch = rows[0].launch
    assert (launch.registers_per_thread, launch.shared_memory_bytes, launch.occupancy, launch.uses_tensor_cores) == (
        96,
        48,
        0.25,
        True,
    )


def test_collectives_and_copies_are_split_into_exposed_and_hidden(server, push):
    capture = Capture()
    capture.stream(1).add("gemm", 0, 60 * US)
    capture.stream(2).add("ncclDevKernel_AllReduce", 40 * US, 50 * US)
    start = add_tpu_op(capture, "copy-start", 0, 1, "copy-start")
    add_tpu_op(capture, "fusion", 1, 30)
    add_tpu_op(capture, "copy-done", 31, 9, "copy-done")
    capture.tpu().line("Async XLA Ops").add(start, 0, 40 * US, _a=1)
    rows = op_rows(server, push(capture))
    assert {
        name: (row.exposed_time_ps // US, row.hidden_time_ps // US)
        for name, row in rows.items()
        if row.HasField("exposed_time_ps")
    } == {"ncclDevKernel_AllReduce": (30, 20), "copy-start": (10, 30), "copy-done": (9, 0)}


def test_hosts_that_number_a_program_differently_still_add_up(server, push):
    hosts = [Capture(), Capture()]
    for host, ids in zip(hosts, [(1, 2), (2, 1)], strict=True):
        for module, program_id, duration_us in zip(["train", "evaluate"], ids, [5, 1], strict=True):
            host.stream().add(
                "kernel", program_id * MS, duration_us * US, hlo_op="dot.1", hlo_module=module, program_id=program_id
            )
    assert [(row.program, row.time_ps) for row in server.GetOpStats(capture_id=push(*hosts)).rows] == [
        ("train", 10 * US),
        ("evaluate", 2 * US),
    ]


def test_the_table_is_narrowed_sorted_and_paged(server, push):
    capture = Capture()
    for step in range(4):
        capture.thread().add("train", step * MS, 500 * US, _r=1, step_num=step)
        for gpu in range(2):
            capture.thread().add("launch", step * MS, US, correlation_id=2 * step + gpu)
            capture.stream(gpu=gpu).add(
                "warm" if step == 0 else f"kernel {gpu}", step * MS, 100 * US, correlation_id=2 * step + gpu
            )
    capture_id = push(capture, capture)
    narrowed = server.GetOpStats(
        capture_id=capture_id, hosts=["host1"], devices=["/device:GPU:1"], first_step=1, last_step=2
    )
    assert [(row.name, row.occurrences) for row in narrowed.rows] == [("kernel 1", 2)]
    assert narrowed.idle_time_ps == 1300 * US
    assert list(op_rows(server, capture_id, sort_by="SORT_BY_NAME", reverse=True, page_size=1)) == [
        "warm",
        "kernel 1",
        "kernel 0",
    ]
    assert list(op_rows(server, capture_id, filter="WARM")) == ["warm"]


def test_jax_on_a_cpu_has_the_flops_that_jax_counts(server, push):
    truth = json.loads((DATA / "jax-train.json").read_text())
    stats = server.GetOpStats(capture_id=push(SAMPLE.read_bytes()), sort_by="SORT_BY_FLOPS")
    assert sum(row.flops for row in stats.rows) / truth["steps"] == pytest.approx(truth["flops_per_step"], rel=0.05)
    assert "hidden" in stats.rows[0].scope
    assert stats.rows[0].source_line.startswith("profile_jax.py:")


def test_a_loop_on_a_cpu_is_not_counted_again_with_its_body(server, push):
    rows = op_rows(server, push(own_capture("jax-scan")), group_by="GROUP_BY_CATEGORY")
    assert sum(row.flops for row in rows.values()) == pytest.approx(6 * 5 * 2 * 256**3, rel=0.01)
    assert rows["while"].self_time_ps < sum(row.self_time_ps for row in rows.values()) / 5


def test_keras_on_a_cpu_spends_its_time_in_the_wide_layer(server, push):
    capture_id = push(own_capture("tensorflow/keras_fed"))
    top = server.GetOpStats(capture_id=capture_id).rows[0]
    assert ("MatMul" in top.category, "wide" in top.name, top.occurrences) == (True, True, 16)
    steps = server.GetStepStats(capture_id=capture_id)
    assert (len(steps.steps), "bound by compute" in steps.verdict) == (16, True)


def test_every_fusion_of_a_large_program_lists_its_instructions_by_cost(own_server):
    """Too many for all to be listed at ingest, and each longer than a tree shows."""
    program, capture, bodies = Program(), Capture(), []
    for fusion in range(400):
        bodies.append(program.begin(f"body.{fusion}"))
        value = program.add(f"p.{fusion}", "parameter", [1])
        for size in range(1, 121):
            program.add(f"add.{fusion}.{size}", "add", [size], value, value)
    program.begin("entry")
    for fusion, body in enumerate(bodies):
        program.add(f"fusion.{fusion}", "fusion", [1], fusion_kind="kLoop", called_computation_ids=[body])
        capture.stream().add("kernel", fusion * MS, MS - fusion, hlo_op=f"fusion.{fusion}", program_id=7)
    capture.program("jit_f(7)", program.hlo)
    own_server.upload(capture.data(), capture_id="run")
    own_server.restart()
    for fusion in 0, 399:
        path = ["loop fusion", f"fusion.{fusion}"]
        nodes = [
            own_server.GetOpProfile(capture_id="run", path=path, skip_children=n).profile.by_category for n in (0, 100)
        ]
        assert [node.num_children for node in nodes] == [120, 120]
        assert [(child.name, child.metrics.raw_flops) for node in nodes for child in node.children] == [
            (f"add.{fusion}.{size}", size) for size in range(120, 0, -1)
        ]
    assert own_server.GetProgram(capture_id="run", op="add.399.7").text.startswith("%add.399.7 = f32[7] add(")


def test_a_repeated_question_sees_hosts_that_were_added_or_replaced(server, push):
    def with_step(duration_us):
        capture = Capture()
        capture.tpu().line("Steps").add("0", 0, duration_us * US)
        add_tpu_op(capture, "fusion.1", 0, duration_us)
        return capture.data()

    def answers(**fields):
        return [
            ps // US
            for ps in (
                server.GetOpProfile(**fields).op_time_ps,
                server.GetOpStats(**fields).rows[0].time_ps,
                server.AggregateEvents(query="fusion", **fields).rows[0].total_ps,
                server.GetStepStats(**fields).duration.max_ps,
            )
        ]

    capture_id = push(with_step(1))
    assert answers(capture_id=capture_id) == [1, 1, 1, 1]
    server.upload(with_step(10), capture_id=capture_id, host="host1")
    assert answers(capture_id=capture_id) == [11, 11, 11, 10]
    server.upload(with_step(20), capture_id=capture_id, host="host1", replace=True)
    assert answers(capture_id=capture_id) == [21, 21, 21, 20]
    assert answers(capture_id=capture_id, hosts=["host0"]) == [1, 1, 1, 1]
