"""An S3 server and a web server on the loopback address, both of which can be made to fail."""

import io
import re
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from socketserver import ThreadingMixIn
from urllib.parse import unquote
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

KEY, SECRET = "MADEUPKEY", "made/up+secret"


@contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_address[1]}"
    finally:
        server.shutdown()
        server.server_close()


class S3:
    """moto behind a layer that logs each request, and fails those that a test picks."""

    def __init__(self):
        from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

        self._moto = DomainDispatcherApplication(create_backend_app)
        self.reset()

    def reset(self):
        self.requests, self.refused, self.cut = [], None, None
        self.refuses_conditions = False
        self.before = None
        """A pattern, and what to do once before the request that fits it is answered."""

    def server(self):
        server = _Server(("127.0.0.1", 0), _Handler)
        server.set_app(self)
        return server

    def __call__(self, environ, start_response):
        request = f"{environ['REQUEST_METHOD']} {environ['PATH_INFO']}"
        self.requests.append(request)
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        if self.refuses_conditions and environ.get("HTTP_IF_NONE_MATCH"):
            start_response("501 Not Implemented", [])
            return [b"<Error><Code>NotImplemented</Code></Error>"]
        if self.before and re.search(self.before[0], request):
            (_, act), self.before = self.before, None
            act()
        if self.refused and re.search(self.refused, f"{request}?{environ['QUERY_STRING']}"):
            start_response("403 Forbidden", [])
            return [f"<Error><Code>AccessDenied</Code><Message>{KEY}</Message></Error>".encode()]
        answer = b"".join(self._moto(environ | {"wsgi.input": io.BytesIO(body)}, start_response))
        is_cut = self.cut and re.search(self.cut, request)
        return [answer[: len(answer) // 2] if is_cut else answer]

    def environment(self, endpoint, folder):
        return {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_MAX_ATTEMPTS": "1",
            "AWS_CONFIG_FILE": str(folder / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
            "NO_PROXY": "127.0.0.1",
        }


class _Server(ThreadingMixIn, WSGIServer):
    daemon_threads, request_queue_size = True, 64


class _Handler(WSGIRequestHandler):
    protocol_version = "HTTP/1.1"  # So that "Expect: 100-continue" is answered.

    def get_environ(self):
        return super().get_environ() | {"RAW_URI": self.path}

    def log_message(self, *_):
        pass


class _Files(SimpleHTTPRequestHandler):
    """Python's own file server, which ignores a request for a range."""

    def send_head(self):
        self.server.requests.append(self.path)
        self.path = re.sub("^http://[^/]*", "", self.path)  # So it is a proxy too.
        if "busy" in self.path and len(self.server.requests) % 3:
            return self.send_error(503)
        if "?to=" in self.path:
            self.send_response(302)
            self.send_header("Location", unquote(self.path.partition("?to=")[2]))
            return self.end_headers()
        if (
            "private" in self.path
            and "token=" not in self.path
            and not self.headers["Authorization"]
        ):
            return self.send_error(401)
        return self.send_error(500) if "failing" in self.path else super().send_head()

    def copyfile(self, source, target):
        content = source.read()
        target.write(content[: len(content) // 2] if "cut" in self.path else content)

    def log_message(self, *_):
        pass


def web_server(folder):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder))
    server.requests = []
    return server
