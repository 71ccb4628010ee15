"""Records cases with the real CLI and provider. Usage: record.py --out DIR [GLOB ...]"""
import argparse, fnmatch, json, shutil, tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self
from fake import JSON
from feed import Feed, asset_name
from harness import Workdir, header
from scenarios import BASE, RESOURCES, SCENARIOS, Labels, Scenario

FIELDS = {"labels": "labels", "annotations": "annotations", "user_labels": "labels", "template.0.labels": "template.labels"}
EVIDENCE = {  # what a reader needs to reach the plan's answer; every other case needs states only
    "plan": ["ignore-*", "attribution-removed-proactive"],
    "unapplied": ["released", "config-changed-to-empty", "empty-added-to-config", "unknown-*", "*timestamp", "import-*"],
}


def dig(value: Any, path: str) -> Any:
    for step in path.split("."):
        if value is True:  # an unknown parent
            break
        value = value[0] if isinstance(value, list) and value else value.get(step) if isinstance(value, dict) else None
    return value


def planned_keys(change: JSON) -> Iterator[tuple[str, str, str]]:
    """Yields (field, key, action) for what applying the change does to live maps."""
    attrs = {**(change["after"] or {}), **change["after_unknown"]}
    for attr, field in FIELDS.items():
        sent = "effective_" + attr if "effective_" + attr in attrs else attr
        old, new, unknown = (dig(change.get(k), sent) or {} for k in ("before", "after", "after_unknown"))
        if unknown is True:
            continue
        for key in sorted({*old, *new, *unknown}):
            if not unknown.get(key) and old.get(key) != new.get(key):  # an unknown key here is one never sent
                yield field, key, "set" if key in new else "remove"


class Case(Workdir):
    """The verbs that scenarios are written in. Each leaves its states and feed messages on the timeline."""
    def __init__(self, scratch: Path, name: str, major: str) -> None:
        super().__init__(scratch, name, major)
        self.story: list[str] = []
        self.paths: dict[str, str] = {}  # REST paths, by address
        self.only = list(RESOURCES)
        self.restart()

    def restart(self) -> None:
        self.timeline: list[tuple[str, list[JSON]]] = []
        self.last_state: JSON | None = None
        self.feed = Feed()

    def note(self, text: str) -> Self:
        self.story.append(text)
        state = self.state()
        if state and state != self.last_state:
            self.timeline.append(("state.tfstate", [state]))
            self.last_state = state
        messages = self.feed.changes(self.fake.db)
        if messages:
            self.timeline.append(("feed.jsonl", messages))
        return self

    def config(self, labels: Labels | str | None = BASE, provider: str = "", lifecycle: str = "", extra: str = "", rename: str = "") -> Self:
        value = labels if isinstance(labels, str) else json.dumps(labels, ensure_ascii=False)
        text, self.paths = header(self.major, provider and f"  {provider}\n") + extra, {}
        for name in self.only:
            kind, path, _, body = RESOURCES[name]
            lines = [*body.replace("MAP", value).split("; "), *([f"lifecycle {{ {lifecycle} }}"] if lifecycle else [])]
            text += f'\nresource "{kind}" "{name}{rename}" {{\n' + "\n".join(lines) + "\n}\n"
            self.paths[f"{kind}.{name}{rename}"] = path
        self.write("main.tf", text)
        self.story.append(f"config {value} {provider} {lifecycle}".strip())
        if not (self.dir / ".terraform").exists():
            self.init()
        return self

    def tf(self, *args: str) -> Self:
        self.run(*args)
        return self.note(" ".join(args).replace(" -auto-approve", ""))

    def apply(self, *args: str) -> Self: return self.tf("apply", "-auto-approve", *args)
    def refresh(self) -> Self: return self.apply("-refresh-only")

    def live(self, changes: Labels) -> Self:
        """Edits each resource's map out of band. None deletes a key."""
        for path, body in self.fake.db.items():
            *parents, field = next((r[2] for r in RESOURCES.values() if r[1] == path), "labels").split(".")
            holder = body[parents[0]] if parents else body
            holder[field] = {k: v for k, v in {**holder.get(field, {}), **changes}.items() if v is not None}
            if not holder[field]:
                del holder[field]
        return self.note(f"out of band {json.dumps(changes, ensure_ascii=False)}")

    def record(self, out: Path, evidence: str) -> None:
        self.note("plan")
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        self.run("fmt", "-recursive")
        shutil.copy(self.dir / "main.tf", out / "main.tf")
        self.run("plan", "-out=plan")
        plan = json.loads(self.run("show", "-json", "plan").stdout)
        files = {f"{i:02}-{name}": docs for i, (name, docs) in enumerate(self.timeline, 1)}
        for name, docs in {**files, "plan.json": [plan]}.items():
            (out / name).write_text("".join(json.dumps(d, separators=(",", ":"), ensure_ascii=False) + "\n" for d in docs))
        rows = [{"resource": asset_name(self.paths[r["address"]]), "field": field, "key": key, "action": action}
                for r in plan.get("resource_changes", []) if r["address"] in self.paths and r["change"]["before"]
                for field, key, action in planned_keys(r["change"])]
        case = {"story": self.story, "timeline": list(files), "evidence": evidence, "next_apply": rows}
        (out / "case.json").write_text(json.dumps(case, indent=1, ensure_ascii=False) + "\n")


def record_all(scenarios: dict[str, tuple[str, Scenario]]) -> None:
    p = argparse.ArgumentParser()
    p.add_argument("--out", type=Path, required=True)
    p.add_argument("globs", nargs="*", default=["*"])
    args = p.parse_args()

    def one(major: str, name: str, scenario: Scenario) -> None:
        case = Case(Path(scratch), f"{major}-{name}", major)
        scenario(case)
        evidence = next((e for e, globs in EVIDENCE.items() if any(fnmatch.fnmatch(name, g) for g in globs)), "states")
        case.record(args.out / f"{major}-{name}", evidence)
        print(f"{major}-{name}", flush=True)
        case.fake.shutdown()
        shutil.rmtree(case.dir)

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(one, m, n, s) for m in "74" for n, (majors, s) in scenarios.items()
                   if m in majors and any(fnmatch.fnmatch(f"{m}-{n}", g) for g in args.globs)]
    if not futures:
        raise SystemExit(f"no scenario matches {args.globs}; a name looks like 7-managed-changed")
    raise SystemExit("\n".join(str(f.exception()) for f in futures if f.exception()) or None)


if __name__ == "__main__":
    record_all(SCENARIOS)
