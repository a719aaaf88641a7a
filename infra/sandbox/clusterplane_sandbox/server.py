"""The sandbox's process: one port on loopback that is every API, the metadata server and a proxy that refuses."""

import asyncio
import contextlib
import json
import logging
import signal
import socket
import sys
from pathlib import Path

import aiohttp
from aiohttp import web

from clusterplane_sandbox import environment, tools
from clusterplane_sandbox.cloud import Cloud
from clusterplane_sandbox.home import TOKEN, Home
from clusterplane_sandbox.kubernetes.fleet import Fleet


async def serve(home: Home) -> None:
    """Runs until it is cancelled. `lifecycle.down` then ends the functions and builds."""
    listener = _listen(home)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    installed, options = tools.ensure(), home.options
    services: dict[str, str] = {}
    fleet = Fleet(
        home.path / "kubernetes",
        installed,
        token=TOKEN,
        environment=services,
        crds=Path(options.crds) if options.crds else None,
        pod_seconds=options.pod_seconds,
    )
    clients = environment.for_clients(home, url, installed, fleet.kubeconfig, fleet.ca_certificate)
    services.update(environment.for_services(home, clients))
    connector = aiohttp.TCPConnector(limit=0, force_close=True)
    with contextlib.closing(fleet):
        async with aiohttp.ClientSession(connector=connector) as session, asyncio.TaskGroup() as tasks:
            cloud = Cloud(home, url, services, fleet, session, tasks)
            server = await asyncio.get_running_loop().create_server(
                web.Server(cloud.handle, access_log=None), sock=listener, backlog=1024
            )
            await cloud.start()
            _announce(home, clients)
            logging.info("Ready at %s", url)
            with contextlib.closing(server):
                await asyncio.Event().wait()


def _listen(home: Home) -> socket.socket:
    """On the port of the last run if it is free, so that a shell's `sandbox env` stays good."""
    try:
        listener = socket.create_server(("127.0.0.1", int(home.port.read_text())))
    except (OSError, ValueError):
        listener = socket.create_server(("127.0.0.1", 0))
    home.port.write_text(str(listener.getsockname()[1]))
    return listener


def _announce(home: Home, clients: dict[str, str]) -> None:
    draft = home.exports.with_suffix(".new")
    draft.write_text(json.dumps(clients))
    draft.replace(home.exports)


async def main(home: Home) -> None:
    serving = asyncio.create_task(serve(home))
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, serving.cancel)
    with contextlib.suppress(asyncio.CancelledError):
        await serving


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    asyncio.run(main(Home(Path(sys.argv[1]))))
