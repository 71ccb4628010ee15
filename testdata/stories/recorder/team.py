"""One team on loopback: real Terraform with its state in a bucket, and people who edit labels by hand. Everything that happens is logged."""
import argparse, fnmatch, json, os, shutil, signal, subprocess, tempfile, threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit
import fake, feed, harness, record  # the oracle's
from bucket import StateBucket
from fake import JSON

Labels = dict[str, str | None]  # None takes a key out

PIPELINE = "apply@demo.iam.gserviceaccount.com"
GCLOUD = "google-cloud-sdk gcloud/528.0.0 command/gcloud.storage.buckets.update"
CONSOLE = "Mozilla/5.0 (X11; Linux x86_64)"
PATHS = {"bucket": "/storage/v1/b/bucket", "topic": "/pubsub/v1/projects/demo/topics/topic", "other": "/pubsub/v1/projects/demo/topics/other"}
TYPES = {"bucket": "google_storage_bucket", "topic": "google_pubsub_topic", "other": "google_pubsub_topic"}
METHODS = {"storage": {"POST": "storage.buckets.create", "PATCH": "storage.buckets.update", "DELETE": "storage.buckets.delete"},
           "pubsub": {m: f"google.pubsub.v1.Publisher.{v}Topic" for m, v in (("PUT", "Create"), ("PATCH", "Update"), ("DELETE", "Delete"))}}
BASE = {"env": "prod", "team": "core"}


class API(fake.Handler):
    """The oracle's Google API, with an audit entry and a feed message for each write."""
    def rest(self, body: JSON) -> tuple[int, JSON | None]:
        team, path = self.server.team, urlsplit(self.path).path.rstrip("/")
        path += "/" + body["name"] if self.command == "POST" else ""
        if self.command == "GET":
            return super().rest(body)
        name = next(n for n, p in PATHS.items() if p == path)
        with team.one_write:
            if name == team.refused:
                return 403, None
            before = dict(self.server.db.get(path, {}).get("labels", {}))
            answer = json.loads(json.dumps(super().rest(body)))
            after = self.server.db.get(path, {}).get("labels", {})
            team.by_hand -= {(name, key) for key in {*before, *after} if before.get(key) != after.get(key)}
            team.written[name] = dict(after)
            team.log_call(name, self.command, PIPELINE, self.headers["User-Agent"])
            team.reach(name)
        return answer


class Team(harness.Workdir):
    """The verbs that stories are written in."""
    def __init__(self, scratch: Path, name: str) -> None:
        super().__init__(scratch, name, "7")
        self.events, self.story, self.by_hand, self.seen, self.waiting = [], [], set(), {}, {}
        self.refused, self.prefix, self.one_write, self.written = None, "demo", threading.Lock(), {}
        self.fake.RequestHandlerClass, self.fake.team = API, self
        self.bucket = ThreadingHTTPServer(("127.0.0.1", 0), StateBucket)
        self.bucket.objects, self.bucket.team, self.bucket.handle_error = {}, self, lambda *_: None
        threading.Thread(target=self.bucket.serve_forever, daemon=True).start()
        self.code = {"bucket": dict(BASE), "topic": dict(BASE)}
        self.ignored, self.defaults = {}, {}

    def say(self, text: str) -> None:
        self.story.append(text), self.events.append({"step": text})

    def reach(self, point: str) -> None:
        self.waiting.pop(point, lambda: None)()

    def log_call(self, name: str, method: str, principal: str, agent: str) -> None:
        path = PATHS[name]
        service, current, prior = path.split("/")[1], feed.asset(path, self.fake.db.get(path), None), self.seen.get(name)
        event = {"audit": {"serviceName": f"{service}.googleapis.com", "methodName": METHODS[service][method], "status": {},
                           "resourceName": f"projects/_/buckets/{name}" if service == "storage" else f"projects/demo/topics/{name}",
                           "authenticationInfo": {"principalEmail": principal}, "requestMetadata": {"callerSuppliedUserAgent": agent}}}
        if not prior or prior["resource"] != current["resource"]:
            event["feed"] = {"asset": current, "priorAssetState": "PRESENT" if prior else "DOES_NOT_EXIST"} | ({"priorAsset": prior} if prior else {})
            event["feed"] |= {} if path in self.fake.db else {"deleted": True}
        self.seen[name] = current if path in self.fake.db else None
        self.events.append(event)

    def merge(self, ignored: dict[str, str] | None = None, defaults: Labels | None = None, **labels: Labels) -> Self:
        """Changes the code. A value of None takes a key out."""
        for name, changes in labels.items():
            self.code[name] = {k: v for k, v in (self.code.get(name, {}) | changes).items() if v is not None}
        self.ignored, self.defaults = self.ignored if ignored is None else ignored, defaults or self.defaults
        hcl = lambda labels: "{\n" + "".join(f'    {k} = "{v}"\n' for k, v in labels.items()) + "  }"
        text = harness.header("7", f"  default_labels = {hcl(self.defaults)}\n" if self.defaults else "")
        text += f'\nterraform {{\n  backend "gcs" {{\n    bucket = "states"\n    prefix = "{self.prefix}"\n  }}\n}}\n'
        for name, declared in self.code.items():
            text += f'\nresource "{TYPES[name]}" "{name}" {{\n  name = "{name}"\n' + '  location = "US"\n' * (name == "bucket") + f"  labels = {hcl(declared)}\n"
            text += f"  lifecycle {{\n    ignore_changes = [{self.ignored[name]}]\n  }}\n" if name in self.ignored else ""
            text += "}\n"
        self.write("main.tf", text)
        self.say(f"merge {json.dumps(self.code)}" + "".join(f", {k} {json.dumps(v)}" for k, v in (("ignoring", self.ignored), ("defaults", self.defaults)) if v))
        self.events.append({"code": {"main.tf": text}})
        return self

    def init(self, *flags: str) -> Self:
        return self.terraform("init", f"-plugin-dir={harness.TOOLS}/plugins", "-backend-config=access_token=dummy",
                              f"-backend-config=storage_custom_endpoint=http://127.0.0.1:{self.bucket.server_port}/storage/v1/", *flags)

    def terraform(self, *args: str, when: str = "", then: Callable[[], object] | None = None, killed_after: str = "", refused: str = "") -> Self:
        """`then` runs once the run reaches `when`: "lock", "state", or its write to a resource."""
        self.say("terraform " + " ".join(a for a in args if not a.startswith(("-plugin-dir", "-backend-config", "-auto")))
                 + f" (killed after writing {killed_after})" * bool(killed_after) + f" ({refused} is refused)" * bool(refused))
        self.waiting, self.refused = {when: then} if then else {}, refused
        if killed_after:
            self.waiting[killed_after] = lambda: os.killpg(run.pid, signal.SIGKILL)
        run = subprocess.Popen([self.cli, *args], cwd=self.dir, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, start_new_session=True)
        errors = run.communicate()[1]
        if run.returncode and not (killed_after or refused):
            raise RuntimeError(f"{self.dir.name}: {args}\n{errors}")
        self.refused = None
        return self

    def start(self, **code: Any) -> Self: return self.merge(**code).init().apply()
    def apply(self, *flags: str, **options: Any) -> Self: return self.terraform("apply", "-auto-approve", "-parallelism=1", *flags, **options)
    def refresh(self, **options: Any) -> Self: return self.apply("-refresh-only", **options)

    def unlock(self) -> Self:
        lock = self.bucket.objects.get(f"{self.prefix}/default.tflock")
        return self.terraform("force-unlock", "-force", lock[0]["generation"]) if lock else self

    def install(self) -> Self:
        """The sentinel hears of nothing before this."""
        self.say("the sentinel is installed"), self.events.append({"install": True})
        return self

    def edit(self, name: str, changes: Labels, agent: str = GCLOUD) -> Self:
        """A person edits labels. None removes one."""
        body = self.fake.db[PATHS[name]]
        body["labels"] = {k: v for k, v in (body.get("labels", {}) | changes).items() if v is not None}
        fake.tidy(body)
        self.by_hand |= {(name, key) for key in changes}
        self.story.append(f"edit {name} {json.dumps(changes)}")
        self.log_call(name, "PATCH", "on-call@example.com", agent)
        self.events[-1]["edit"] = changes
        return self

    def record(self, out: Path, needs: str) -> None:
        """Drift is what the real plan would change, of the keys that a person wrote last."""
        events = list(self.events)
        self.run("plan", "-out=plan", "-lock=false")
        changes = json.loads(self.run("show", "-json", "plan").stdout).get("resource_changes", [])
        drift = sorted([feed.asset_name(PATHS[c["name"]]), key, c["change"]["after"]["effective_labels"].get(key)] for c in changes if c["change"]["before"]
                       for _, key, _ in record.planned_keys(c["change"]) if (c["name"], key) in self.by_hand)
        unapplied = [[name, key] for name, key, value in drift if self.written[name.rsplit("/", 1)[1]].get(key) != value]
        lines = ",\n".join(json.dumps(e, separators=(",", ":")) for e in events)
        out.mkdir(parents=True, exist_ok=True)
        (out / "case.json").write_text(json.dumps({"story": self.story, "needs": needs, "drift": drift, "unapplied": unapplied}, indent=1)[:-2] + f',\n "events": [\n{lines}\n]}}\n')


def record_all(stories: dict[str, tuple[str, Callable[[Team], object]]]) -> None:
    """Each story is NAME: (needs, steps)."""
    p = argparse.ArgumentParser()
    p.add_argument("--out", type=Path, required=True), p.add_argument("globs", nargs="*", default=["*"])
    args = p.parse_args()

    def one(name: str) -> None:
        team, (needs, steps) = Team(Path(scratch), name), stories[name]
        steps(team)
        team.record(args.out / name, needs)
        shutil.rmtree(team.dir)
        print(name, flush=True)

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(one, name) for name in stories if any(fnmatch.fnmatch(name, g) for g in args.globs)]
    if not futures:
        raise SystemExit(f"no story matches {args.globs}; a name looks like killed-apply")
    raise SystemExit("\n".join(repr(f.exception()) for f in futures if f.exception()) or None)
