"""The part of the Hugging Face Hub's API that huggingface_hub calls, for one repository."""

import json
import re
from base64 import b64decode
from hashlib import sha1, sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

REPOSITORY = "datasets/ann/chat"
_LARGE = (".parquet", ".npy", ".gz")


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files = {".gitattributes": b"*.parquet filter=lfs\n"}
        self.uploads, self.commits, self.sent = {}, 0, 0
        self.is_read_only, self.ignored = False, None
        self.before_commit = None
        """What to do once, before a commit is answered."""

    def push(self, name, content):
        self.files[name] = content
        self.commits += 1

    def list(self):
        """Every file and folder, by its path."""
        entries = {}
        for path, content in self.files.items():
            entry = {"type": "file", "size": len(content), "oid": sha1(content).hexdigest()}
            if path.endswith(_LARGE):
                large = {"oid": sha256(content).hexdigest(), "size": len(content)}
                entry["lfs"] = large | {"pointerSize": 130}
            entries[path] = entry
            while path := path.rpartition("/")[0]:
                entries[path] = {"type": "directory", "oid": "0" * 40}
        return {path: entry | {"path": path} for path, entry in entries.items()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        path = unquote(urlsplit(self.path).path)
        for pattern, answer in [
            (f"/api/{REPOSITORY}(?:/revision/main)?", self.describe),
            (f"/api/{REPOSITORY}/tree/main/?(.*)", self.list),
            (f"/api/{REPOSITORY}/paths-info/main", self.look_up),
            (f"/api/{REPOSITORY}/preupload/main", self.choose_modes),
            (f"/api/{REPOSITORY}/commit/main", self.commit),
            (f"/{REPOSITORY}/resolve/main/(.*)", self.download),
            (f"/{REPOSITORY}.git/info/lfs/objects/batch", self.offer_uploads),
            ("/upload/(.*)", self.upload),
            ("/api/validate-yaml", lambda: self.send({})),
        ]:
            if match := re.fullmatch(pattern, path):
                return answer(*match.groups())
        return self.send({}, 404, "RepoNotFound")

    do_POST = do_PUT = do_GET

    def send(self, content, status=200, error=""):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        self.send_header("X-Error-Code", error)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def describe(self):
        self.send({"id": "ann/chat", "sha": f"{self.server.commits:040}"})

    def list(self, top):
        entries, is_deep = self.server.list(), "recursive=true" in self.path.lower()
        if top and entries.get(top, {}).get("type") != "directory":
            return self.send({}, 404, "EntryNotFound")
        below = re.escape(f"{top}/".lstrip("/")) + (".+" if is_deep else "[^/]+")
        return self.send([entry for path, entry in entries.items() if re.fullmatch(below, path)])

    def look_up(self):
        paths, entries = parse_qs(self.body.decode())["paths"], self.server.list()
        self.send([entries[path] for path in paths if path in entries])

    def download(self, path):
        if (content := self.server.files.get(path)) is None:
            return self.send({}, 404, "EntryNotFound")
        if span := re.findall(r"\d+", self.headers["Range"] or ""):
            content = content[int(span[0]) : int(span[1]) + 1 if span[1:] else None]
        self.server.sent += len(content)
        return self.send(content, 206 if span else 200)

    def choose_modes(self):
        files = json.loads(self.body)["files"]
        for file in files:
            file["uploadMode"] = "lfs" if file["path"].endswith(_LARGE) else "regular"
            file["shouldIgnore"] = file["path"] == self.server.ignored
        self.send({"files": files}, 403 if self.server.is_read_only else 200)

    def offer_uploads(self):
        objects, top = json.loads(self.body)["objects"], f"http://{self.headers['Host']}/upload"
        for each in objects:
            each["actions"] = {"upload": {"href": f"{top}/{each['oid']}"}}
        self.send({"transfer": "basic", "objects": objects})

    def upload(self, digest):
        self.server.uploads[digest] = self.body
        self.send({})

    def commit(self):
        hub, (header, *changes) = self.server, map(json.loads, self.body.splitlines())
        act, hub.before_commit = hub.before_commit, None
        if act:
            act()
        if int(header["value"].get("parentCommit", hub.commits)) != hub.commits:
            return self.send({"error": "The branch has moved."}, 412)
        for kind, change in ((each["key"], each["value"]) for each in changes):
            if kind == "deletedFile":
                del hub.files[change["path"]]
            elif kind == "lfsFile":
                hub.files[change["path"]] = hub.uploads[change["oid"]]
            else:
                hub.files[change["path"]] = b64decode(change["content"])
        hub.commits += 1
        url = f"http://{self.headers['Host']}/{REPOSITORY}/commit/{hub.commits:040}"
        return self.send({"commitUrl": url, "commitOid": f"{hub.commits:040}"})

    def log_message(self, *_):
        pass
