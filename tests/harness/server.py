"""Runs `hangar serve` on loopback, and calls it."""

import contextlib
import functools
import os
import re
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import grpc

from harness.schemas import HANGAR, message, service

PIECE_BYTES = 256 << 10


def hangar(*args, check=True, **options):
    """Runs the command, and returns the finished process with its output as text."""
    done = subprocess.run([HANGAR, *map(str, args)], capture_output=True, text=True, check=False, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return f"127.0.0.1:{probe.getsockname()[1]}"


def peak_memory_bytes(pid):
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


class Server:
    """Each unary RPC is a method, called with the request's fields."""

    def __init__(self, data_dir, *flags, prefix=(), listen="127.0.0.1:0", credentials=None):
        self._credentials = credentials
        self._log = tempfile.TemporaryFile("a+", errors="replace")  # noqa: SIM115
        self.data_dir = Path(data_dir)
        self._command = [*prefix, HANGAR, "serve", "--data-dir", data_dir, "--listen", listen, *flags]
        self.start()

    def start(self):
        self.process = subprocess.Popen(self._command, stdout=subprocess.PIPE, stderr=self._log, text=True)
        line = self.process.stdout.readline()
        assert line.startswith("listening on "), self.log()
        self.address, self._url = line.split()[-1], None
        self.connect(self.address, self._credentials)

    @property
    def url(self):
        """Of the web view."""
        self._url = self._url or self.process.stdout.readline().split()[-1]
        return self._url

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def connect(self, address, credentials=None):
        options = [("grpc.enable_http_proxy", 0)]
        self.channel = (
            grpc.secure_channel(address, credentials, options)
            if credentials
            else grpc.insecure_channel(address, options)
        )
        self.method = functools.cache(self._method)
        grpc.channel_ready_future(self.channel).result(timeout=10)

    def stop(self, how=signal.SIGTERM):
        self.channel.close()
        self.process.send_signal(how)
        self.process.stdout.close()
        return self.process.wait(timeout=30)

    def restart(self, how=signal.SIGTERM):
        self.stop(how)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        log = self.log()
        self._log.close()
        assert not re.search("Sanitizer|runtime error:", log), log

    def _method(self, name):
        """Returns the RPC as a gRPC callable, and the type of its request."""
        method = service().methods_by_name[name]
        request, response = message(method.input_type.full_name), message(method.output_type.full_name)
        shape = (
            "stream_unary" if method.client_streaming else "unary_stream" if method.server_streaming else "unary_unary"
        )
        call = getattr(self.channel, shape)(f"/hangar.v1.Hangar/{name}", request.SerializeToString, response.FromString)
        return call, request

    def __getattr__(self, name):
        if not name[0].isupper():
            raise AttributeError(name)
        call, request = self.method(name)
        return lambda **fields: call(request(**fields), timeout=120)

    def pages(self, name, /, **fields):
        page = getattr(self, name)(**fields)
        yield page
        while page.next_page_token:
            page = getattr(self, name)(page_token=page.next_page_token, **fields)
            yield page

    def upload(self, data, **header):
        call, request = self.method("UploadCapture")
        pieces = (request(data=data[at : at + PIECE_BYTES]) for at in range(0, len(data), PIECE_BYTES))
        return call(iter([request(**header), *pieces]), timeout=120)

    def download(self, **fields):
        return b"".join(piece.data for piece in self.DownloadCapture(**fields))

    def run(self, *args, **options):
        return hangar(*args, env=os.environ | {"HANGAR_SERVER": self.address}, **options)

    def disk_bytes(self):
        total = 0
        for file in self.data_dir.rglob("*"):
            with contextlib.suppress(FileNotFoundError):
                total += file.stat().st_size if file.is_file() else 0
        return total
