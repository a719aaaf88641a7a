"""The ways in which clients move an object's bytes. Each ends as a call of objects.insert or objects.get."""

import json
import re
import uuid
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from aiohttp import web

from clusterplane_sandbox.rest import errors
from clusterplane_sandbox.rest.calls import Call
from clusterplane_sandbox.rest.gateway import Gateway

JSON_API = re.compile(r"(?P<transfer>(?:resumable/)?upload/|download/)?(?P<path>storage/v1/.*)")
CONTENT_RANGE = re.compile(r"bytes (?:(?P<start>\d+)-\d+|\*)/(?P<total>\d+|\*)")


@dataclass
class ResumableUpload:
    request: web.BaseRequest
    path: str
    settings: bytes
    data: bytearray = field(default_factory=bytearray)


class Transfers:
    def __init__(self, gateway: Gateway, url: str) -> None:
        self._gateway = gateway
        self._url = url
        self._uploads: dict[str, ResumableUpload] = {}

    async def serve(self, request: web.BaseRequest, path: str) -> web.StreamResponse:
        """Answer any request to Storage's host."""
        route = JSON_API.fullmatch(path)
        if not route:
            return await self._read_by_path(request, path)
        if "upload" not in (route["transfer"] or ""):
            return await self._gateway.serve(request, "storage", route["path"], await request.content.read())
        if "upload_id" in request.query:
            return await self._resume(request)
        return await self._upload(request, route["path"])

    async def _read_by_path(self, request: web.BaseRequest, path: str) -> web.StreamResponse:
        """`GET /BUCKET/NAME`, which is how Terraform reads its state."""
        bucket, _, name = path.partition("/")
        if request.method not in ("GET", "HEAD") or not name:
            raise errors.not_found(path)
        parameters = {**request.query, "bucket": bucket, "object": unquote(name), "alt": "media"}
        call = Call(
            "storage.objects.get", "GET", "v1", f"b/{bucket}/o/{unquote(name)}", parameters, request.headers, {}
        )
        response = await self._gateway.dispatch(call)
        assert isinstance(response, web.StreamResponse)
        return response

    async def _upload(self, request: web.BaseRequest, path: str) -> web.StreamResponse:
        match request.query.get("uploadType"):
            case "resumable":
                upload_id = uuid.uuid4().hex
                self._uploads[upload_id] = ResumableUpload(request, path, await request.content.read())
                return web.Response(headers={"Location": f"{self._url}/upload/{quote(path)}?upload_id={upload_id}"})
            case "multipart":
                settings, data = _parts(await request.content.read())
            case _:
                settings, data = (
                    json.dumps({"contentType": request.content_type}).encode(),
                    await request.content.read(),
                )
        return await self._gateway.serve(request, "storage", path, settings, data)

    async def _resume(self, request: web.BaseRequest) -> web.StreamResponse:
        upload_id = request.query["upload_id"]
        if upload_id not in self._uploads:
            raise errors.not_found(upload_id)
        upload, chunk = self._uploads[upload_id], await request.content.read()
        position = CONTENT_RANGE.fullmatch(request.headers.get("Content-Range", ""))
        upload.data[int(position["start"] or len(upload.data)) if position else 0 :] = chunk
        if not position or position["total"] == str(len(upload.data)):
            del self._uploads[upload_id]
            return await self._gateway.serve(
                upload.request, "storage", upload.path, upload.settings, bytes(upload.data)
            )
        received = {"Range": f"bytes=0-{len(upload.data) - 1}"} if upload.data else {}
        if "X-GUploader-No-308" in request.headers:  # Go's client
            return web.Response(headers=received | {"X-Http-Status-Code-Override": "308"})
        return web.Response(status=308, headers=received)


def _parts(body: bytes) -> list[bytes]:
    """gcloud ends its lines with a bare line feed, which MIME parsers refuse or mistake for content."""
    opening = re.match(rb"\s*(--.*?)(\r?\n)", body)
    parts = body.split(opening[2] + opening[1])[:-1] if opening else []
    if not opening or len(parts) != 2:
        raise errors.invalid("A multipart upload has two parts: the metadata, and the media.")
    return [part.partition(opening[2] * 2)[2] for part in parts]
