"""The build refuses an include that points back."""

import subprocess

import pytest

from harness.schemas import ROOT


@pytest.mark.parametrize(
    ("file", "header", "allowed"),
    [
        ("storage/a.cc", '"analysis/trace/trace.h"', True),
        ("storage/a.cc", '"analysis/passes/ops.h"', False),
        ("storage/a.cc", '"../service/ingest.h"', False),
        ("analysis/reports/compare/a.h", '"analysis/hlo/program.h"', True),
        ("analysis/trace/a.h", '"analysis/formats/wire.h"', False),
        ("analysis/passes/a.cc", "<rocksdb/db.h>", False),
        ("analysis/new/a.cc", "<vector>", False),
        ("service/a.cc", '"client/client.h"', False),
        ("client/a.cc", '"client/cli/output.h"', False),
        ("client/cli/a.cc", '"service/server.h"', True),
    ],
)
def test_a_folder_may_include_only_those_below_it(tmp_path, file, header, allowed):
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(f"#include {header}\n")
    command = ["cmake", f"-DROOT={tmp_path}", "-P", ROOT / "cmake/layers.cmake"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode == 0, file in done.stderr) == (allowed, not allowed)
