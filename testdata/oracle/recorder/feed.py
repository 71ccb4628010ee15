"""Turns the fake API's resources into Cloud Asset feed messages, shaped after the documented format."""
import copy
from datetime import datetime, timedelta
from fake import JSON

NUMBER = "1234"
SERVICES = {  # first REST path segment: asset host, asset kind, whether names use the project number
    "storage": ("storage", "Bucket", False), "pubsub": ("pubsub", "Topic", False),
    "bigquery": ("bigquery", "Dataset", False), "secretmanager": ("secretmanager", "Secret", True),
    "kms": ("cloudkms", "CryptoKey", False), "run": ("run", "Service", False),
    "monitoring": ("monitoring", "NotificationChannel", True), "project": ("cloudresourcemanager", "Project", True),
}
PROJECT = {"/project/v1/projects/demo": {"projectId": "demo", "projectNumber": NUMBER, "lifecycleState": "ACTIVE"}}


def asset_name(path: str) -> str:
    _, service, _, rest = path.split("/", 3)
    host, _, numbered = SERVICES[service]
    rest = rest.removeprefix("b/") if service == "storage" else rest
    return f"//{host}.googleapis.com/" + (rest.replace("projects/demo", f"projects/{NUMBER}") if numbered else rest)


def knative(body: JSON) -> JSON:
    """The inventory shows Cloud Run in its v1 shape, with keys that the v2 API hides."""
    template = {"labels": body["template"]["labels"]} if body["template"].get("labels") else {}
    return {"apiVersion": "serving.knative.dev/v1", "kind": "Service", "spec": {"template": {"metadata": template}},
            "metadata": {"name": body["name"].rsplit("/", 1)[1], "namespace": NUMBER,
                         "labels": {**body.get("labels", {}), "cloud.googleapis.com/location": "us-central1"}}}


def asset(path: str, body: JSON | None, time: str) -> JSON:
    service = path.split("/")[1]
    host, kind, _ = SERVICES[service]
    resource: JSON = {"parent": f"//cloudresourcemanager.googleapis.com/projects/{NUMBER}"}
    if body is not None:
        resource["data"] = knative(body) if service == "run" else copy.deepcopy(body)
    return {"name": asset_name(path), "assetType": f"{host}.googleapis.com/{kind}", "resource": resource,
            "ancestors": [f"projects/{NUMBER}", "organizations/99"], "updateTime": time}


class Feed:
    def __init__(self) -> None:
        self.seen: dict[str, JSON] = {}
        self.clock = datetime(2026, 1, 5, 9, 0, 0, 1)

    def changes(self, db: dict[str, JSON]) -> list[JSON]:
        """One message for each resource that differs from the last call."""
        self.clock += timedelta(hours=1)
        time, now, messages = self.clock.isoformat() + "Z", {**PROJECT, **db}, []
        for path in [*PROJECT, *sorted({*db, *self.seen} - {*PROJECT})]:
            prior, current = self.seen.get(path), asset(path, now.get(path), time)
            if prior and prior["resource"] == current["resource"]:
                continue
            message: JSON = {"asset": current, "window": {"startTime": time}, "priorAssetState": "DOES_NOT_EXIST"}
            if prior:
                message.update(priorAsset=prior, priorAssetState="PRESENT")
            if path in now:
                self.seen[path] = current
            else:
                message["deleted"] = True
                del self.seen[path]
            messages.append(message)
        return messages
