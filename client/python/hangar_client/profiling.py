"""Profiles a block of JAX or TensorFlow code, and pushes the capture."""

import contextlib
import dataclasses
import importlib
import re
import shutil
import socket
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from hangar_client.client import Client, HangarError


@dataclasses.dataclass
class Profile:
    """What became of a profile. It is filled in when the block ends."""

    capture_id: str | None = None
    # Set if the push failed; `hangar push` takes this folder.
    kept_in: Path | None = None


@contextlib.contextmanager
def profile(
    labels: Mapping[str, object] | None = None,
    *,
    capture_id: str = "",
    host: str = "",
    server: str | None = None,
    framework: Literal["jax", "tensorflow"] | None = None,
    python_calls: bool = False,
) -> Iterator[Profile]:
    """Profiles the block, even one that raises. Workers that give one `capture_id` make one capture.

    A failed push does not stop the job: it warns, and keeps the file.
    The framework is by default the one in use, and JAX if both are.
    `python_calls` records those too, which slows the job, but shows what leaves its device idle.
    """
    name = framework or _framework_in_use()
    module = importlib.import_module(name)
    if not host:
        host = re.sub(r"[^A-Za-z0-9._-]", "_", socket.gethostname())
        if name == "jax" and module.process_count() > 1:
            host += f"-{module.process_index()}"
    result = Profile()
    folder = Path(tempfile.mkdtemp(prefix="hangar-"))
    try:
        with (_trace_jax if name == "jax" else _trace_tensorflow)(module, folder, python_calls):
            yield result
    finally:
        try:
            with Client(server) as client:
                for file in folder.rglob("*.xplane.pb"):
                    result.capture_id = client.push(file, capture_id=capture_id, host=host, labels=labels).capture_id
            shutil.rmtree(folder)
        except HangarError as error:
            result.kept_in = folder
            warnings.warn(f"the capture was not pushed, and is kept in {folder}: {error}", stacklevel=3)


def _trace_jax(jax: Any, folder: Path, python_calls: bool) -> Any:
    options = jax.profiler.ProfileOptions()
    options.python_tracer_level = int(python_calls)
    return jax.profiler.trace(str(folder), profiler_options=options)


def _trace_tensorflow(tensorflow: Any, folder: Path, python_calls: bool) -> Any:
    profiler = tensorflow.profiler.experimental
    return profiler.Profile(str(folder), profiler.ProfilerOptions(python_tracer_level=int(python_calls)))


def _framework_in_use() -> str:
    imported = [name for name in ("jax", "tensorflow") if name in sys.modules]
    if len(imported) == 1:
        return imported[0]
    # Importing TensorFlow imports JAX, so what counts is which has run something.
    if imported and sys.modules["jax._src.xla_bridge"].backends_are_initialized():
        return "jax"
    if imported and sys.modules["tensorflow.python.eager.context"].context_safe() is not None:
        return "tensorflow"
    raise RuntimeError('neither JAX nor TensorFlow has run yet; pass framework="jax" or framework="tensorflow"')
