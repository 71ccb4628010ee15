"""A state bucket on loopback, which tells its team of each write and delete."""
import base64, hashlib, json, time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit
from fake import JSON


class StateBucket(BaseHTTPRequestHandler):
    """As much of Cloud Storage as Terraform's gcs backend uses."""
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def log_message(self, format: str, *args: object) -> None: pass

    def answer(self, status: int, body: bytes | JSON, **headers: str) -> None:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status), self.send_header("Content-Length", len(data))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers(), self.wfile.write(data)

    def do_GET(self) -> None:
        url, objects = urlsplit(self.path), self.server.objects
        query, is_json = dict(parse_qsl(url.query)), "/b/states/o" in url.path
        name = unquote(url.path.partition("/b/states/o/" if is_json else "/states/")[2])
        if not name:
            return self.answer(200, {"items": [meta for n, (meta, _) in sorted(objects.items()) if n.startswith(query.get("prefix", ""))]})
        if name not in objects:
            return self.answer(404, {"error": {"code": 404}})
        meta, content = objects[name]
        self.answer(200, meta if is_json and query.get("alt") != "media" else content, X_Goog_Generation=meta["generation"], X_Goog_Metageneration="1")

    def do_POST(self) -> None:
        body = b""
        if self.headers.get("Transfer-Encoding") == "chunked":
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        else:
            body = self.rfile.read(int(self.headers["Content-Length"]))
        boundary = self.headers["Content-Type"].split("boundary=")[1].strip('"').encode()
        described, content = (part.split(b"\r\n\r\n", 1)[1][:-2] for part in body.split(b"--" + boundary)[1:-1])
        name, team = json.loads(described)["name"], self.server.team
        if "ifGenerationMatch=0" in self.path and name in self.server.objects:
            return self.answer(412, {"error": {"code": 412}})
        meta = {"bucket": "states", "name": name, "generation": str(time.time_ns() // 1000), "md5Hash": base64.b64encode(hashlib.md5(content).digest()).decode()}
        self.server.objects[name] = meta, content
        document = json.loads(content) | ({"Who": "runner@ci"} if name.endswith(".tflock") else {})
        team.events.append({"write": name, "content": document})
        team.reach("lock" if name.endswith(".tflock") else "state")
        self.answer(200, meta)

    def do_DELETE(self) -> None:
        name = unquote(urlsplit(self.path).path.partition("/b/states/o/")[2])
        if self.server.objects.pop(name, None):
            self.server.team.events.append({"delete": name})
        self.answer(204, b"")
