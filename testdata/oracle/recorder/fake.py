"""A generic in-memory GCP REST fake on 127.0.0.1, doubling as a refuse-everything proxy."""
import json, sys, threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

JSON = dict[str, Any]  # an object of any Google API, or of Terraform


def merge(dst: JSON, src: JSON) -> None:  # JSON merge patch, as Storage and BigQuery PATCH do
    for k, v in src.items():
        if v is None:
            dst.pop(k, None)
        elif isinstance(v, dict):
            merge(dst.setdefault(k, {}), v)
        else:
            dst[k] = v


class Handler(BaseHTTPRequestHandler):
    server: "Fake"
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, format: str, *args: object) -> None: pass

    def handle_any(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.path.startswith("/"):
            code, out = self.rest(body)
        else:  # proxied request for another host: never forwarded
            code, out = 403, None
        data = json.dumps(out if code == 200 else {"error": {"code": code, "message": "fake"}}).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_PUT = do_POST = do_PATCH = do_DELETE = do_CONNECT = handle_any

    def rest(self, body: JSON) -> tuple[int, JSON | None]:
        db, url, method = self.server.db, urlsplit(self.path), self.command
        path, query = url.path.rstrip("/"), dict(parse_qsl(url.query))
        service = path.split("/")[1]
        if service == "compute":  # the bucket importer maps a project number to an id
            return 200, {"name": "demo"}
        if method == "POST":
            name = (next((v for k, v in query.items() if k.endswith("Id")), None) or body.get("name")
                    or body.get("datasetReference", {}).get("datasetId") or body["displayName"])
            path += "/" + name
        if method in ("POST", "PUT"):
            db[path] = body
            if service == "storage":
                body.update(id=body["name"], projectNumber="1234")
            elif service == "bigquery":  # the provider panics without a selfLink
                body["selfLink"] = "https://bigquery.invalid" + path
            else:
                body["name"] = path.split("/", 3)[3]
        elif path not in db:
            return 404, None
        elif method == "DELETE":
            del db[path]
            return 200, {}
        elif method == "PATCH" and "updateMask" in query:  # masked fields are replaced whole
            for field in query["updateMask"].split(","):
                db[path][field] = body.get("topic", body).get(field)
        elif method == "PATCH" and service in ("run", "monitoring"):  # no mask: the body is the new resource
            db[path] = {**body, "name": db[path]["name"]}
        elif method == "PATCH":
            merge(db[path], body)
        tidy(db[path])
        if service == "run" and method != "GET":  # an already finished operation
            return 200, {"name": "operations/1", "done": True, "response": db[path]}
        return 200, db[path]


def tidy(body: JSON) -> None:  # Google APIs leave out empty maps
    for k in ("labels", "annotations", "userLabels"):
        if not body.get(k):
            body.pop(k, None)


class Fake(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.db: dict[str, JSON] = {}  # by REST path
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def handle_error(self, request: Any, address: Any) -> None:
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, address)
