"""A real SeaweedFS, a real HAProxy and a played worker, on loopback."""

import contextlib
import json
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import grpc

from harness.schemas import message
from harness.server import free_address

KEY_ID, SECRET = "hangar-test", "not/a+secret"


def port_of(address):
    return int(address.split(":")[1])


@contextlib.contextmanager
def running(command, is_ready, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            give_up = time.monotonic() + 90
            while not is_ready():
                assert process.poll() is None, f"{command[0]} did not start"
                assert time.monotonic() < give_up, f"{command[0]} does not answer"
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


def s3(endpoint, method, path, *more):
    """Returns the reply's body, or None for a failure."""
    command = ["curl", "-sf", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{KEY_ID}:{SECRET}"]
    command += [
        "-H",
        "x-amz-content-sha256: UNSIGNED-PAYLOAD",
        "-m",
        "10",
        "-X",
        method,
        *more,
        f"http://{endpoint}/{path}",
    ]
    done = subprocess.run(command, capture_output=True, check=False)
    return done.stdout if done.returncode == 0 else None


@contextlib.contextmanager
def seaweedfs(folder):
    """Yields the address of its S3 gateway, which has the bucket "captures"."""
    identity = {"name": "test", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    command = ["weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.config=s3.json"]
    command += [
        "-master.telemetry=false",
        "-master.volumeSizeLimitMB=256",
        "-master.raftHashicorp",
        "-s3.port.iceberg=0",
    ]
    endpoint = free_address()
    for part in "master", "volume", "filer", "s3":
        command += [f"-{part}.port={port_of(endpoint if part == 's3' else free_address())}"]
        command += [f"-{part}.port.grpc={port_of(free_address())}"]

    def takes_writes():
        s3(endpoint, "PUT", "captures")
        return s3(endpoint, "PUT", "captures/probe", "--data-binary", "x") is not None

    with running(command, takes_writes, cwd=folder):
        yield endpoint


@contextlib.contextmanager
def haproxy(folder, backends, protocol="proto h2"):
    """Yields its address and its process. It spreads single calls, and not connections."""
    address = free_address()
    lines = ["defaults", "mode http", "retries 3", "option redispatch 1"]
    lines += [f"timeout {kind} 60s" for kind in ("connect", "client", "server")]
    lines += ["listen all", f"bind {address} {protocol}", "balance roundrobin"]
    lines += [f"server replica{index} {backend} {protocol}" for index, backend in enumerate(backends)]
    config = folder / f"haproxy-{port_of(address)}.cfg"
    config.write_text("\n".join(lines) + "\n")

    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port_of(address))) == 0

    with running(["/usr/sbin/haproxy", "-db", "-f", config], listens) as process:
        yield address, process


@contextlib.contextmanager
def played_worker(profile):
    request, response = message("hangar.profiler.ProfileRequest"), message("hangar.profiler.ProfileResponse")
    handler = grpc.unary_unary_rpc_method_handler(
        lambda _, context: response(**profile(context)), request.FromString, response.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("tensorflow.ProfilerService", {"Profile": handler})
    worker = grpc.server(ThreadPoolExecutor(1), handlers=[service])
    port = worker.add_insecure_port("127.0.0.1:0")
    worker.start()
    yield f"127.0.0.1:{port}"
    worker.stop(0)
