"""Runs the real functions under functions-framework. As on Cloud Run, each starts at its first request."""

import asyncio
import collections
import socket
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TextIO

import aiohttp
from aiohttp import web

from clusterplane import assets
from clusterplane_sandbox.apis.logs import Logs
from clusterplane_sandbox.home import PROJECT, REGION
from clusterplane_sandbox.runtime import manifest

TIMEOUT_SECONDS = 540
# Cloud Run would add instances; here one process takes all the requests that come at once.
THREADS = 32


class Instance(NamedTuple):
    process: asyncio.subprocess.Process
    port: int
    output: TextIO  # its log file, read as far as Cloud Logging has it


class Functions:
    def __init__(
        self, folder: Path, environment: Mapping[str, str], session: aiohttp.ClientSession, logs: Logs
    ) -> None:
        self._folder = folder
        self._logs = logs
        self._environment = environment
        self._session = session
        self._instances: dict[str, Instance] = {}
        self._starting: dict[str, asyncio.Lock] = collections.defaultdict(asyncio.Lock)

    async def invoke(self, name: str, headers: Mapping[str, str], body: bytes, verb: str = "POST") -> web.Response:
        timeout = aiohttp.ClientTimeout(total=TIMEOUT_SECONDS)
        try:
            url = f"http://127.0.0.1:{await self._port(name)}/"
            async with self._session.request(verb, url, headers=headers, data=body, timeout=timeout) as reply:
                return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)
        except (aiohttp.ClientError, OSError) as error:
            return web.Response(status=503, text=f"{name} gave no answer ({error}); see {self._folder / name}.log")
        finally:
            self._collect_output(name)

    def _collect_output(self, name: str) -> None:
        if instance := self._instances.get(name):
            labels = {"service_name": name, "project_id": PROJECT, "location": REGION}
            origin = {
                "logName": f"projects/{PROJECT}/logs/run.googleapis.com%2Fstdout",
                "resource": {"type": "cloud_run_revision", "labels": labels},
                "labels": {"goog-managed-by": "cloudfunctions"},
            }
            self._logs.collect(instance.output.readlines(), origin)

    async def _port(self, name: str) -> int:
        async with self._starting[name]:
            if name not in self._instances or self._instances[name].process.returncode is not None:
                self._instances[name] = await self._start(name)
            return self._instances[name].port

    async def _start(self, name: str) -> Instance:
        function = manifest.FUNCTIONS[name]
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with (self._folder / f"{name}.log").open("ab") as log:
            output = Path(log.name).open(errors="replace")  # noqa: SIM115
            output.seek(log.tell())
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", "functions_framework", "--host=127.0.0.1", f"--port={port}"),
                f"--source={assets.FUNCTIONS / 'main.py'}",
                f"--target={function['entry_point']}",
                env={**self._environment, "K_SERVICE": name, "THREADS": str(THREADS)},
                stdout=log,
                stderr=log,
            )
        while not _is_listening(port):
            if process.returncode is not None:
                raise ChildProcessError(f"it exited with status {process.returncode}")
            await asyncio.sleep(0.02)
        return Instance(process, port, output)


def _is_listening(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0
