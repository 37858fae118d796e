"""A web server on loopback that misbehaves to order, and the layouts of the dump site."""

import hashlib
import json
import re
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Mirror:
    """Serves `files`, a dict from a path without its first slash to bytes. Use it in a `with`."""

    def __init__(self, files, **behaviour):
        self.files = files
        self.rate = None  # bytes a second, for all connections together
        self.rate_each = None  # and for each of them
        self.ignores_range = False
        self.tells_length = True
        self.cut_after = None  # bytes of each answer
        self.stall_after = None  # bytes of each answer
        self.dies_after = None  # bytes in all
        self.corrupts = None  # the end of the names whose bytes it alters
        self.tags_vary = False  # as behind a load balancer
        self.refusals = []  # (status, headers) for the next requests
        assert behaviour.keys() <= vars(self).keys()
        vars(self).update(behaviour)
        self.requests = []  # (path, headers, time)
        self.connections = self.sent = self.active = self.most_active = 0
        self.lock = threading.Lock()
        self.closed = threading.Event()
        self._free_at = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mirror = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        if not self.closed.is_set():
            self.closed.set()
            self._server.shutdown()
            self._server.server_close()

    def content(self, path):
        if path.endswith("/"):
            names = {re.match("[^/]*/?", name[len(path) :])[0] for name in self.files if name.startswith(path)}
            return "".join(f'<a href="{name}">{name}</a>\n' for name in sorted(names)).encode() or None
        return self.files.get(path)

    def pace(self, count):
        with self.lock:
            self.sent += count
            if not self.rate:
                return
            # A little credit makes up for a sleep that ran long.
            self._free_at = until = max(self._free_at, time.monotonic() - 0.02) + count / self.rate
        time.sleep(max(until - time.monotonic(), 0))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with self.server.mirror.lock:
            self.server.mirror.connections += 1
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass

    def do_GET(self):
        mirror = self.server.mirror
        path = unquote(urlsplit(self.path).path)[1:]
        with mirror.lock:
            mirror.requests.append((path, dict(self.headers), time.monotonic()))
            refusal = mirror.refusals.pop(0) if mirror.refusals else None
        content = mirror.content(path)
        if refusal or content is None:
            status, headers = refusal or (404, {})
            return self._begin(status, headers | {"Content-Length": 0})
        tag = len(mirror.requests) if mirror.tags_vary else hash(content)
        status, headers, body = 200, {"ETag": f'"{tag}"'}, memoryview(content)
        if (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))) and not mirror.ignores_range:
            start = int(asked[1])
            body = body[start : int(asked[2]) + 1 if asked[2] else None]
            status, span = (206, f"{start}-{start + len(body) - 1}") if body else (416, "*")
            headers["Content-Range"] = f"bytes {span}/{len(content)}"
        self._begin(
            status, headers | ({"Content-Length": len(body)} if mirror.tells_length else {"Connection": "close"})
        )
        if mirror.corrupts and path.endswith(mirror.corrupts):
            body = bytearray(body)
            body[100::5000] = bytes(byte ^ 1 for byte in body[100::5000])
        return self._send(mirror, body)

    def _begin(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send(self, mirror, body):
        left = None if mirror.dies_after is None else max(mirror.dies_after - mirror.sent, 0)
        part = body[: mirror.cut_after][: mirror.stall_after][:left]
        step = min(max(int((mirror.rate or 1e9) / 200), 1 << 14), 1 << 20)
        with mirror.lock:
            mirror.active += 1
            mirror.most_active = max(mirror.most_active, mirror.active)
        try:
            began = time.monotonic()
            for start in range(0, len(part), step):
                if mirror.rate_each:
                    time.sleep(max(began + (start + step) / mirror.rate_each - time.monotonic(), 0))
                mirror.pace(len(part[start : start + step]))
                if start + step < len(part):
                    self.wfile.write(part[start : start + step])
        finally:
            # Before the last bytes, which free the client to ask again.
            with mirror.lock:
                mirror.active -= 1
        self.wfile.write(part[max(len(part) - 1, 0) // step * step :])
        if len(part) < len(body):
            self.close_connection = True
            if mirror.stall_after is not None:
                mirror.closed.wait()


def dead_url():
    """Where a mirror used to be."""
    with Mirror({}) as mirror:
        return mirror.url


def classic_run(database, date, **jobs):
    """The files of a dated run. A job is a dict from names after the prefix to bytes, or a status without files."""
    folder, files, states = f"{database}/{date}", {}, {}
    for job, content in jobs.items():
        states[job] = {"status": content if isinstance(content, str) else "done", "files": {}}
        for suffix, data in {} if isinstance(content, str) else content.items():
            name = f"{database}-{date}-{suffix}"
            files[f"{folder}/{name}"] = data
            sums = {"md5": hashlib.md5(data).hexdigest(), "sha1": hashlib.sha1(data).hexdigest()}
            states[job]["files"][name] = {"size": len(data), "url": f"/{folder}/{name}", **sums}
    return files | {f"{folder}/dumpstatus.json": json.dumps({"version": "0.8", "jobs": states}).encode()}


def content_export(database, date, parts, finished=True):
    """The files of a content file export. `date` has hyphens, and `parts` maps ranges such as p1p9 to bytes."""
    folder = f"other/mediawiki_content_current/{database}/{date}/xml/bzip2"
    named = {f"{database}-{date}-{pages}.xml.bz2": data for pages, data in parts.items()}
    sums = "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in named.items())
    return {
        f"{folder}/{name}": data for name, data in (named | ({"SHA256SUMS": sums.encode()} if finished else {})).items()
    }
