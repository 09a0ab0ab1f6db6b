"""`setpoint status`: what is not healthy, and why."""

import math
from collections import defaultdict

from setpoint.controller.cli.common import cluster, dead_letters
from setpoint.controller.cli.common.cluster import unless_forbidden
from setpoint.controller.cli.common.dead_letters import DeadLetters
from setpoint.controller.cli.common.health import Health, Level, health_of
from setpoint.controller.cli.common.leaders import HIDDEN, Leaders
from setpoint.controller.cli.common.reasons import REASONS
from setpoint.controller.cli.common.terminal import age, columns, say, some, warn
from setpoint.controller.cli.status import chain
from setpoint.controller.engine.state.objects import Object, condition
from setpoint.controller.kube.api import KubeApi
from setpoint.controller.kube.keys import EVENT, ObjectKey, collection_path
from setpoint.controller.kube.times import moment_of
from setpoint.crds.account import ACCOUNT
from setpoint.crds.base import Json
from setpoint.crds.frozen import frozen

_RECENT_EVENTS = 8
_DETAILS = {"arn": "ARN", "url": "URL", "accountID": "AWS account", "region": "Region"}


@frozen
class Details:
    """One object, with what it depends on."""

    obj: Object
    root: chain.Link
    cause: chain.Link
    """What holds the object up in the end. That may be the object itself."""
    events: list[Json] | None
    """The latest, oldest first. None if the caller may not list them."""
    dead_letters: DeadLetters | None

    @property
    def objects(self) -> list[Object]:
        cause = None if self.cause is self.root else self.cause.obj
        return [self.obj, cause] if cause else [self.obj]


def warn_of_absence(leaders: Leaders, objects: list[Object]) -> None:
    # A controller obeys the Accounts of the objects that it serves, even if it reports on none.
    obeyed = {obj.account_key for obj in objects if obj.key.namespace and leaders.may_serve(obj)}
    unserved = [obj.key for obj in objects if not (obj.key in obeyed or leaders.may_serve(obj))]
    if not leaders.visible:
        warn(HIDDEN)
    elif unserved or not leaders.live:
        whom = some(unserved) if leaders.live else "this status"
        warn(
            f"No live controller stands behind {whom}: what is shown may be stale, and no change "
            "reaches AWS. Run `setpoint doctor`. (One run with --no-leader-elect cannot be seen.)"
        )


def _age(health: Health) -> str:
    return "-" if health.since is None else age(health.since)


async def gather(api: KubeApi, namespace: str | None, strictly_all: bool) -> list[Object]:
    """Returns the objects to list, with their Accounts. `strictly_all` fails if any is hidden."""
    if namespace or strictly_all:
        objects = await cluster.list_namespaced(api, namespace or "")
    elif (everywhere := await unless_forbidden(cluster.list_namespaced(api, ""))) is not None:
        objects = everywhere
    else:
        objects = await cluster.list_namespaced(api, api.default_namespace)
        warn(f"You may not list every namespace, so this is only {api.default_namespace}.")
    accounts = await unless_forbidden(cluster.list_objects(api, ACCOUNT.name)) or []
    used = {obj.named_account or obj.ownership.account for obj in objects}
    # A shard, or a controller that is confined to namespaces, may use an Account and give it no
    # status. That is no fault.
    obeyed = {obj.ownership.account for obj in objects}
    reported = (
        account
        for account in accounts
        if "conditions" in account.status or account.key.name not in obeyed
    )
    return objects + [account for account in reported if not namespace or account.key.name in used]


async def examine(api: KubeApi, obj: Object) -> Details:
    root = await chain.follow(api, obj)
    events, letters = await _events(api, obj), await dead_letters.examine(api, obj)
    return Details(obj, root, chain.cause_of(root), events, letters)


def worst_first(objects: list[Object]) -> list[Object]:
    def rank(obj: Object) -> tuple[Level, float, ObjectKey]:
        health = health_of(obj)
        return health.level, health.since or math.inf, obj.key

    return sorted(objects, key=rank)


def broken_rules(objects: list[Object]) -> dict[tuple[str, str, str], list[ObjectKey]]:
    """The objects that break a rule, by namespace, rule and effect."""
    found: dict[tuple[str, str, str], set[ObjectKey]] = defaultdict(set)
    for obj in objects:
        for rule in obj.status.get("brokenRules", ()):
            found[obj.key.namespace, rule["rule"], rule["effect"]].add(obj.key)
    return {place: sorted(found[place]) for place in sorted(found)}


def show_all(objects: list[Object], namespace: str | None) -> None:
    readings = ((health_of(obj), obj.key) for obj in worst_first(objects))
    unhealthy = [(health, key) for health, key in readings if health.level < Level.READY]
    if not objects:
        say(f"There are no Setpoint objects{f' in {namespace}' if namespace else ''}.")
        return
    if unhealthy:
        rows = [
            (key.namespace or "-", f"{key.kind.lower()}/{key.name}", h.state, _age(h), h.message)
            for h, key in unhealthy
        ]
        header, *lines = columns([("NAMESPACE", "OBJECT", "STATE", "FOR", "MESSAGE"), *rows])
        say(header)
        for line, (health, _) in zip(lines, unhealthy, strict=True):
            say(line, health.level.colour)
        say()
    if broken := broken_rules(objects):
        rows = [(*place, f"{len(keys):,}", some(keys)) for place, keys in broken.items()]
        for line in columns([("NAMESPACE", "BROKEN RULE", "EFFECT", "OBJECTS", "WHICH"), *rows]):
            say(line)
        say()
    summary = f"Healthy: {len(objects) - len(unhealthy):,} of {len(objects):,}."
    more = f" For the cause: setpoint status {unhealthy[0][1].as_arguments}" if unhealthy else ""
    say(summary + more)


def _section(title: str, lines: list[str]) -> None:
    if lines:
        say()
        say(f"{title}:")
        for line in lines:
            say(f"  {line}")


def show_one(details: Details) -> None:
    obj, root = details.obj, details.root
    key, health, status = obj.key, health_of(obj), obj.status

    say(f"{key}: {health.state}" + f" for {_age(health)}" * bool(health.since), health.level.colour)
    say(f"  {health.message}")
    if (degraded := condition(status, "Degraded")) and degraded["reason"] != health.reason:
        say(f"  Also {degraded['reason']}: {degraded['message']}", "yellow")
    facts = [(label, str(status.get(f))) for f, label in _DETAILS.items() if f in status]
    if drift := status.get("lastDrift"):
        when = age(moment_of(drift["time"]))
        by = f", by {drift['by']}" if "by" in drift else ""
        facts.append(("Last drift", f"{', '.join(drift['fields'])}, {when} ago{by}"))
        for change in drift.get("changes", ()):
            facts.append(("", f"{change['field']}: {change['old']} -> {change['new']}"))
    _section("Resource", columns(facts))
    _section("Dead letters", details.dead_letters.lines() if details.dead_letters else [])
    steps = [(s["state"], s["name"], s.get("message", "")) for s in status.get("steps", ())]
    stale = "" if obj.seen else ", of an earlier spec"
    _section(f"Steps ({status.get('progress')}{stale})", columns(steps))
    broken = [(rule["effect"], rule["message"]) for rule in status.get("brokenRules", ())]
    _section("Broken rules", columns(broken))
    _section(
        "References",
        [f"{'  ' * depth}{link.place} -> {link.key}: {link.state}" for depth, link in root.walk()],
    )
    _section("Recent events", _event_lines(details.events))
    if health.level < Level.READY:
        _section("What to do", advice(details))


def advice(details: Details) -> list[str]:
    cause = details.cause
    if cause.obj is None:
        return [f"The cause is {cause.key}, which does not exist. Create it, or correct the name."]
    health = health_of(cause.obj)
    lines = [] if cause is details.root else [f"The cause is {cause.key}. {health}"]
    if health.level is Level.UNSEEN:
        lines.append("If that lasts more than a moment, run `setpoint doctor`.")
    elif health.reason in REASONS:
        lines.append(REASONS[health.reason].cure)
    if health.level is Level.STALLED:
        lines.append(f"To try again at once: setpoint reconcile {cause.key.as_arguments}")
    return lines


def event_time(event: Json) -> float:
    return moment_of(event.get("lastTimestamp") or event["metadata"]["creationTimestamp"])


async def _events(api: KubeApi, obj: Object) -> list[Json] | None:
    path = collection_path(EVENT, obj.key.namespace or "default")
    query = {"fieldSelector": f"involvedObject.uid={obj.metadata['uid']}"}
    events = await unless_forbidden(api.items(path, query))
    if events is None:
        return None
    # Within one second, the names are in order.
    return sorted(events, key=lambda e: (event_time(e), e["metadata"]["name"]))[-_RECENT_EVENTS:]


def _event_lines(events: list[Json] | None) -> list[str]:
    if events is None:
        return ["You may not list them."]
    fields = ("type", "reason", "message")
    return columns([(f"{age(event_time(e))} ago", *(e.get(f, "") for f in fields)) for e in events])
