"""Every scenario runs on all RESOURCES at once unless it says `only`. Each resource has one map under test."""
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from record import Case

Labels = Mapping[str, str | None]  # None deletes a key
Scenario = Callable[["Case"], object]

BASE = {"env": "prod", "team": "core"}
EMPTY = {**BASE, "flag": ""}
ATTRIBUTION = "goog-terraform-provisioned"
DEFAULTS = 'default_labels = { org = "acme" }'
OVERRIDDEN = 'default_labels = { org = "acme", env = "dev" }'
P, RUN = "projects/demo", 'location = "us-central1"; template {; containers { image = "img" }'
RESOURCES = {  # name: type, REST path, REST field under test, HCL lines
    "bucket": ("google_storage_bucket", "/storage/v1/b/bucket", "labels", 'name = "bucket"; location = "US"; labels = MAP'),
    "topic": ("google_pubsub_topic", f"/pubsub/v1/{P}/topics/topic", "labels", 'name = "topic"; labels = MAP'),
    "dataset": ("google_bigquery_dataset", f"/bigquery/v2/{P}/datasets/dataset", "labels", 'dataset_id = "dataset"; labels = MAP'),
    "secret": ("google_secret_manager_secret", f"/secretmanager/v1/{P}/secrets/secret", "labels",
               'secret_id = "secret"; labels = MAP; replication {; auto {}; }'),
    "key": ("google_kms_crypto_key", f"/kms/v1/{P}/locations/us/keyRings/ring/cryptoKeys/key", "labels",
            f'name = "key"; key_ring = "{P}/locations/us/keyRings/ring"; labels = MAP'),
    "service": ("google_cloud_run_v2_service", f"/run/v2/{P}/locations/us-central1/services/service", "labels",
                f'name = "service"; labels = MAP; {RUN}; }}'),
    "annotated": ("google_secret_manager_secret", f"/secretmanager/v1/{P}/secrets/annotated", "annotations",
                  'secret_id = "annotated"; annotations = MAP; replication {; auto {}; }'),
    "channel": ("google_monitoring_notification_channel", f"/monitoring/v3/{P}/notificationChannels/channel", "userLabels",
                'display_name = "channel"; type = "email"; user_labels = MAP'),
    "template": ("google_cloud_run_v2_service", f"/run/v2/{P}/locations/us-central1/services/template", "template.labels",
                 f'name = "template"; {RUN}; labels = MAP; }}'),
}
LABELLED = list(RESOURCES)[:6]
SCENARIOS: dict[str, tuple[str, Scenario]] = {}  # by name: the provider's major versions, and the steps


def add(name: str, steps: Scenario, majors: str = "74", only: list[str] | None = None) -> None:
    def scenario(c: "Case") -> None:
        c.only = only or c.only
        steps(c)
    SCENARIOS[name] = majors, scenario


def drift(name: str, live: Labels, majors: str = "74", only: list[str] | None = None, refreshed: bool = False, **config: Any) -> None:
    add(name, lambda c: c.config(**config).apply().live(live), majors, only)
    if refreshed:
        add("refresh-" + name, lambda c: c.config(**config).apply().live(live).refresh(), majors, only)


drift("no-change", {})
drift("managed-changed", {"env": "dev"}, refreshed=True)
drift("managed-removed", {"env": None}, refreshed=True)
drift("managed-changed-to-empty", {"env": ""}, refreshed=True)
drift("unmanaged-added", {"extra": "x"}, refreshed=True)
drift("unmanaged-empty-added", {"extra": ""})
drift("unmanaged-added-no-labels-in-config", {"extra": "x"}, labels=None)
drift("managed-changed-and-unmanaged-added", {"env": "dev", "extra": "x", "blank": "", "goog-dataplex-lake": "l"})
drift("managed-empty-no-change", {}, labels=EMPTY)
drift("managed-empty-removed", {"flag": None}, labels=EMPTY, refreshed=True)
drift("managed-empty-removed-and-managed-changed", {"flag": None, "env": "dev"}, labels=EMPTY)
drift("managed-empty-changed", {"flag": "x"}, labels=EMPTY)
drift("dataplex-added", {"goog-dataplex-lake": "l"})
drift("all-removed", {"env": None, "team": None, ATTRIBUTION: None}, refreshed=True)
drift("default-changed", {"org": "other"}, "7", LABELLED, provider=DEFAULTS, refreshed=True)
drift("default-removed", {"org": None}, "7", LABELLED, provider=DEFAULTS, refreshed=True)
drift("default-overridden-no-change", {}, "7", LABELLED, provider=OVERRIDDEN)
drift("default-overridden-changed", {"env": "dev"}, "7", LABELLED, provider=OVERRIDDEN)
drift("attribution-removed", {ATTRIBUTION: None}, "7", LABELLED, refreshed=True)
drift("attribution-removed-proactive", {ATTRIBUTION: None}, "7", LABELLED,
      provider='terraform_attribution_label_addition_strategy = "PROACTIVE"')
drift("attribution-changed", {ATTRIBUTION: "false"}, "7", LABELLED)
drift("annotations-changed", {"env": "dev", "team": None, "extra": "x"}, only=["annotated"])
drift("user-labels-added", {"extra": "x"}, only=["channel"])
for name, target in {"key": 'labels["env"]', "map": "labels", "all": None}.items():
    rule = f"ignore_changes = [{target}]" if target else "ignore_changes = all"
    drift(f"ignore-{name}-changed", {"env": "dev"}, only=LABELLED, lifecycle=rule)
    drift(f"ignore-{name}-removed", {"env": None}, only=LABELLED, lifecycle=rule)
drift("ignore-key-other-changed", {"env": "dev", "team": "x"}, only=LABELLED, lifecycle='ignore_changes = [labels["env"]]')
drift("ignore-map-default-changed", {"env": "dev", "org": "x"}, "7", LABELLED, provider=DEFAULTS, lifecycle="ignore_changes = [labels]")
drift("sensitive-changed", {"owner": "bob"}, labels='{ env = "prod", owner = var.owner }',
      extra='\nvariable "owner" {\n default = "alice"\n sensitive = true\n}\n')

add("refresh-changed-then-reverted", lambda c: c.config().apply().live({"env": "dev"}).refresh().live({"env": "prod"}))
add("refresh-removed-then-restored", lambda c: c.config().apply().live({"env": None}).refresh().live({"env": "prod"}))
add("refresh-all-removed-then-restored", lambda c: c.config().apply().live({"env": None, "team": None, ATTRIBUTION: None})
    .refresh().live(BASE))
add("refresh-unmanaged-then-removed", lambda c: c.config().apply().live({"extra": "x"}).refresh().live({"extra": None}))
add("released", lambda c: c.config().apply().config({"team": "core"}))
add("released-readded", lambda c: c.config().apply().config({"team": "core"}).apply().live({"env": "prod"}))
add("managed-empty-present", lambda c: c.config(EMPTY).apply().live({"flag": ""}))  # 7.x never sends "", so seed it
add("managed-empty-present-then-removed", lambda c: c.config(EMPTY).apply().live({"flag": ""}).apply().live({"flag": None}))
add("config-changed-to-empty", lambda c: c.config().apply().config({**BASE, "env": ""}))
add("empty-added-to-config", lambda c: c.config().apply().config(EMPTY))
add("resource-deleted", lambda c: c.config().apply().fake.db.clear())


def data(value: str) -> str: return f'\nresource "terraform_data" "d" {{\n input = {value}\n}}\n'


def unknown(name: str, labels: str, first: str, second: str) -> None:
    def create(c: "Case") -> None:
        wanted, c.only = c.only, []
        c.config().apply()  # an empty state
        c.only = wanted
        c.config(labels, extra=data(first))
    add(f"unknown-{name}-create", create)
    add(f"unknown-{name}-update", lambda c: c.config(labels, extra=data(first)).apply().config(labels, extra=data(second)))


unknown("value", '{ env = "prod", rev = terraform_data.d.output }', '"r1"', '"r2"')
unknown("map", "terraform_data.d.output", '{ env = "prod", rev = "r1" }', '{ env = "prod", rev = "r2" }')
for fn in ("timestamp", "plantimestamp"):
    drift(fn, {}, labels=f'{{ env = "prod", at = formatdate("YYYYMMDDhhmmss", {fn}()) }}')

IMPORTS = {"bucket": "demo/bucket", "topic": f"{P}/topics/topic", "dataset": f"{P}/datasets/dataset",
           "annotated": f"{P}/secrets/annotated", "channel": f"{P}/notificationChannels/channel"}


def imported(c: "Case", live: Labels) -> "Case":
    c.config().apply().live({ATTRIBUTION: None, **live})
    (c.dir / "terraform.tfstate").unlink()
    c.restart()
    for name, ident in IMPORTS.items():
        c.tf("import", f"{RESOURCES[name][0]}.{name}", ident)
    return c


add("import-matching", lambda c: imported(c, {}), only=list(IMPORTS))
add("import-differing", lambda c: imported(c, {"env": "dev", "extra": "x"}), only=list(IMPORTS))
add("moved", lambda c: c.config().apply().config(rename="_new", extra="".join(
    f"\nmoved {{\n from = {r[0]}.{n}\n to = {r[0]}.{n}_new\n}}\n" for n, r in RESOURCES.items())).live({"env": "dev"}))


def modules(c: "Case") -> None:
    c.only = []
    c.write("mod/main.tf", '''terraform {\n required_providers {\n google = { source = "registry.terraform.io/hashicorp/google" }\n}\n}
variable "name" {}
resource "google_pubsub_topic" "t" {\n for_each = toset(["x", "y.z"])\n name = "${var.name}-${each.key}"\n labels = { env = "prod" }\n}
resource "google_pubsub_topic" "n" {\n count = 1\n name = "${var.name}-${count.index}"\n labels = { env = "prod" }\n}\n''')
    c.config(extra='\nmodule "m" {\n source = "./mod"\n for_each = toset(["a", "b"])\n name = each.key\n}\n').apply().live({"env": "dev"})
    c.paths = {f'module.m["{m}"].google_pubsub_topic.{address}': f"/pubsub/v1/{P}/topics/{m}-{suffix}"
               for m in "ab" for address, suffix in {'t["x"]': "x", 't["y.z"]': "y.z", "n[0]": "0"}.items()}


add("module-for-each", modules)
add("serial", lambda c: c.config().apply().apply().apply().refresh().tf("plan")  # see case.json
    .live({"extra": "x"}).tf("plan").tf("plan", "-refresh-only").apply()
    .live({"env": "dev"}).tf("plan").refresh().refresh().apply().live({"env": None}).tf("refresh"), only=["topic"])

# Histories that were drawn at random, and are written out so that they can be recorded again.
NO_BUCKET = [name for name in RESOURCES if name != "bucket"]
add("random-200", lambda c: c.config({"cost-center": "v1", "tier": "v2", "z9": "v3"}).apply().live({"cost-center": "v4"})
    .live({"squad": "v7"}).config({"cost-center": "v1", "tier": "v2", "z9": "v8"}).apply().config({"tier": "v9", "z9": "v8"})
    .apply().live({"cost-center": "v11"}).refresh().live({"tier": "v9"}), "4")
add("random-201", lambda c: c.config({"cost-center": "v1", "squad": "v2", "app_id": "v3"}, 'default_labels = { bu = "retail" }')
    .apply().refresh().refresh()
    .config({"cost-center": "v4", "squad": "v2", "app_id": "v3"}, 'default_labels = { bu = "retail" }').apply().live({"z9": ""})
    .live({"app_id": None}).live({"app_id": "v9"}).live({"squad": None}), "7")
add("random-202", lambda c: c.config({"z9": "v1", "région": "v2", "squad": "v3"}).apply().live({"squad": "v3"})
    .config({"z9": "v1", "région": "v6", "squad": "v3"}).apply().config({"région": "v6", "squad": "v7"}).apply()
    .config({"région": "v8", "squad": "v7"}).apply().live({"data-class": ""}).live({"région": "v8"}).live({"région": "v8"}), "7", NO_BUCKET)
add("random-203", lambda c: c.config({"cost-center": "v1", "z9": "v2", "région": "v3"}, 'default_labels = { bu = "retail" }')
    .apply().live({"z9": "v4"}).live({"z9": "v6"}).live({"tier": "v9"}).refresh().live({"z9": "v2"}).live({"tier": "v13"})
    .live({"squad": "v15"}), "7", NO_BUCKET)
add("random-204", lambda c: c.config({"région": "v1", "cost-center": "v2", "data-class": "v3"}).apply().apply()
    .live({"data-class": None}).refresh().config({"région": "v1", "cost-center": "v2", "data-class": "v6"}).apply().refresh()
    .live({"région": None}).live({"app_id": "v10"}), "4")
add("random-205", lambda c: c.config({"région": "v1", "z9": "v2", "cost-center": "v3"}, 'default_labels = { bu = "retail" }')
    .apply().config({"région": "v1", "z9": "v4"}, 'default_labels = { bu = "retail" }').apply().live({"région": "v1"}).refresh()
    .refresh().live({"app_id": "v8"}).refresh().live({"tier": "v10"}), "7", NO_BUCKET)
add("random-206", lambda c: c.config({"cost-center": "v1", "z9": "v2", "app_id": "v3"}).apply().live({"région": "v5"}).refresh()
    .config({"cost-center": "v6", "z9": "v2", "app_id": "v3"}).apply().live({"app_id": "v3"}).refresh().live({"z9": "v2"})
    .live({"app_id": "v11"}), "7")
add("random-207", lambda c: c.config({"data-class": "v1", "squad": "v2", "z9": "v3"}, 'default_labels = { bu = "retail" }')
    .apply().live({"data-class": "v4"}).live({"data-class": None}).live({"app_id": "v9"})
    .config({"data-class": "v10", "squad": "v2", "z9": "v3"}, 'default_labels = { bu = "retail" }').apply()
    .live({"data-class": "v10"}).live({"z9": "v13"}).refresh(), "7")
