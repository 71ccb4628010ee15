"""The stories, by the evidence that they need. Usage: stories.py --out DIR [GLOB ...]"""
from collections.abc import Callable
from typing import Any
from team import CONSOLE, Labels, Team, record_all

DEV, STAGE, NEW = {"env": "dev"}, {"env": "stage"}, {"other": {"env": "prod"}}
LAPTOP = "Terraform/1.15.5 (+https://www.terraform.io) Terraform-Plugin-SDK/2.37.0 terraform-provider-google/7.33.0"
IGNORES_ENV = {"bucket": 'labels["env"]'}


def edits(team: Team, name: str = "bucket", changes: Labels = DEV, **options: Any) -> Callable[[], Team]:
    return lambda: team.edit(name, changes, **options)


def during_unrelated_apply(t: Team) -> Team: return t.start().merge(**NEW).apply(when="other", then=edits(t))
def killed(t: Team) -> Team: return t.start().merge(bucket=STAGE).apply(killed_after="bucket")
def adopted(t: Team) -> Team: return t.start().edit("bucket", DEV).merge(bucket=DEV)


def migrated(t: Team) -> Team:
    t.start().prefix = "moved"
    return t.merge().init("-migrate-state", "-force-copy").merge(bucket=STAGE).apply()


def preview(t: Team) -> None:
    t.merge().init().terraform("workspace", "new", "pr-17").apply().apply("-destroy")
    t.terraform("workspace", "select", "default").terraform("workspace", "delete", "pr-17")


LOCKS = {
    "plain-edit": lambda t: t.start().edit("bucket", DEV),
    "plain-apply": lambda t: t.start().merge(bucket=STAGE, topic=STAGE).apply(),
    "plain-edit-refresh": lambda t: t.start().edit("bucket", DEV).refresh(),
    "edit-during-plan": lambda t: t.start().terraform("plan", when="lock", then=edits(t)),
    "edit-during-unrelated-apply": during_unrelated_apply,
    "edit-during-unrelated-apply-then-refresh": lambda t: during_unrelated_apply(t).refresh(),
    "edit-after-the-state": lambda t: t.start().merge(**NEW).apply(when="state", then=edits(t, "topic")),
    "edit-reverted-by-the-running-apply": lambda t: t.start().apply(when="lock", then=edits(t)),
    "edit-by-another-terraform": lambda t: t.start().edit("bucket", DEV, LAPTOP),
    "refused-apply": lambda t: t.start().merge(bucket=STAGE, topic=STAGE).apply(refused="topic"),
    "refused-apply-then-refresh": lambda t: t.start().merge(bucket=STAGE, topic=STAGE).apply(refused="topic").refresh(),
    "killed-apply-applied-again": lambda t: killed(t).unlock().apply(),
    "state-migrated": migrated,
    "state-migrated-then-edit": lambda t: migrated(t).edit("topic", DEV),
    "preview-workspace": preview,
}
AUDIT = {
    "edit-before-a-refresh-reads": lambda t: t.start().refresh(when="lock", then=edits(t, agent=CONSOLE)),
    "removal-before-a-refresh-reads": lambda t: t.start().refresh(when="lock", then=edits(t, "topic", {"env": None})),
    "edit-of-another-key-after-the-write": lambda t: t.start().merge(topic=STAGE).apply(when="topic", then=edits(t, "topic", {"team": "ads"})),
    "edit-of-the-same-key-after-the-write": lambda t: t.start().merge(topic=STAGE).apply(when="topic", then=edits(t, "topic")),
    "edit-undoes-the-write": lambda t: t.start().merge(bucket=STAGE).apply(when="bucket", then=edits(t, changes={"env": "prod"})),
    "killed-apply": lambda t: killed(t).unlock(),
    "killed-apply-then-refresh": lambda t: killed(t).unlock().refresh(),
    "edit-under-a-stale-lock": lambda t: killed(t).edit("topic", DEV).unlock(),
    "edit-under-a-stale-lock-then-refresh": lambda t: killed(t).edit("topic", DEV).unlock().refresh(),
    "ignore-removed-unseen": lambda t: t.start(ignored={"bucket": "labels"}).merge(ignored={}, bucket=STAGE).apply().edit("bucket", DEV),
}
CODE = {
    "adopted": lambda t: adopted(t).apply(),
    "adopted-not-yet-applied": adopted,
    "adopted-then-put-back": lambda t: adopted(t).apply().edit("bucket", {"env": "prod"}),
    "adopted-after-a-refresh": lambda t: t.start().edit("topic", DEV).refresh().merge(topic=DEV).apply(),
    "adopted-over-a-default": lambda t: t.start(defaults={"org": "acme"}).edit("bucket", {"org": "labs"}).merge(bucket={"org": "labs"}).apply(),
    "adopted-removal": lambda t: t.start().edit("topic", {"team": None}).merge(topic={"team": None}).apply(),
    "adopted-on-one-of-two": lambda t: t.start().edit("bucket", DEV).edit("topic", DEV).merge(bucket=DEV).refresh(),
    "ignored": lambda t: t.start(ignored=IGNORES_ENV).edit("bucket", DEV | {"team": "ads"}),
    "ignored-afterwards": lambda t: t.start().edit("bucket", DEV).merge(ignored=IGNORES_ENV).apply(),
    "ignore-removed": lambda t: t.start(ignored=IGNORES_ENV).edit("bucket", DEV).merge(ignored={}),
    "merged-not-applied": lambda t: t.start().merge(bucket=STAGE).refresh(),
    "merged-not-applied-then-edit": lambda t: t.start().merge(bucket=STAGE).edit("bucket", DEV),
    "older-than-the-install": lambda t: t.start().edit("bucket", DEV).edit("topic", {"team": None}).refresh().install(),
    "older-than-the-install-then-apply": lambda t: t.start().edit("bucket", DEV).refresh().install().apply(),
}

if __name__ == "__main__":
    record_all({name: (needs, steps) for needs, group in (("locks", LOCKS), ("audit", AUDIT), ("code", CODE)) for name, steps in group.items()})
