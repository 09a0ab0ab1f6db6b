"""`setpoint validate`, as a user sees it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from setpoint.controller.cli.validate.command import command
from setpoint.controller.kube.store import Store
from setpoint.controller.offline import rehearsal
from setpoint.controller.offline.manifests import limits
from setpoint.controller.offline.manifests.reader import read

API = "apiVersion: aws.setpoint.dev/v1"


def manifest(kind="Queue", name="orders", spec="{}", metadata=""):
    """Five lines: the name is on line 3 and the spec on line 4."""
    return f"{API}\nkind: {kind}\nmetadata: {{name: {name}, {metadata}}}\nspec: {spec}\n---\n"


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def validate(text, *flags):
    Path("a.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return run("a.yaml", *flags)


def run(*arguments, **options):
    return CliRunner().invoke(command, arguments, catch_exceptions=False, **options)


def test_one_run_reports_every_problem_with_its_line():
    result = validate(f"""\
{API}
kind: Queue
metadata:
  name: orders
spec:
  visibiltyTimeoutSeconds: 5
  delaySeconds: 901
  deadLetter:
    queueRef: {{name: orders-dql}}
---
broken: [
---
{API}
kind: Queue
metadata: {{name: orders-dlq}}
spec:
  deadLetter: {{queueRef: {{name: orders-dlq}}}}
---
apiVersion: v1
kind: Namespace
metadata: {{name: shop}}
""")
    expected = [
        ("a.yaml:6: error: Queue/orders: spec.visibilty", "mean visibilityTimeoutSeconds?"),
        ("a.yaml:7: error: Queue/orders: spec.delaySeconds:", "at most 900"),
        ("a.yaml:9: warning: Queue/orders: spec.deadLetter.queueRef:", "mean orders-dlq?"),
        ("a.yaml:11: error:", "Not valid YAML"),
        ("a.yaml:17: error: Queue/orders-dlq: spec.deadLetter:", "the queue itself"),
    ]
    for line, (start, words) in zip(result.stderr.splitlines(), expected, strict=True):
        assert line.startswith(start)
        assert words in line
    assert result.stdout == (
        "Checked 2 objects in 1 file: 4 errors, 1 warning. Skipped 1 object of other kinds.\n"
    )
    assert result.exit_code == 1


def policy(elements):
    statement = "{Effect: Deny, Action: 'sqs:*', " + elements.removeprefix("{")
    return manifest(spec=f"{{policy: {{Version: 2012-10-17, Statement: [{statement}]}}}}")


def account(name, more=""):
    return manifest("Account", name, f"{{namespaceSelector: {{}}, {more}}}")


TWINS = manifest(metadata="namespace: a") + manifest(metadata="namespace: b")
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
ERRORS = {
    "account ID": (policy("{Principal: {AWS: 012345678901}}"), 4, 'write "012345678901"'),
    "Norway in a policy": (policy("{Principal: [NO]}"), 4, "reads NO as false"),
    "Norway in a tag": (manifest(spec="{tags: {country: NO}}"), 4, 'write "NO"'),
    "version in a tag": (manifest(spec="{tags: {v: 1.10}}"), 4, "quotes"),
    "lost digits": (policy("{Sid: 12345678901234567890123}"), 4, "reads"),
    "octal": (manifest(spec="{delaySeconds: 060}"), 4, "reads 060 as 48. Remove the leading"),
    "key": (manifest(spec="{tags: {on: call}}"), 4, 'key as true. Write "on"'),
    "infinity": (policy("{Sid: .inf}"), 4, "cannot send .inf"),
    "tag": (policy("{Resource: !Ref x}"), 4, "!Ref"),
    "duplicate key": (manifest(spec="\n  fifo: true\n  fifo: false"), 6, "already on line 5"),
    "late merge": (manifest(spec="\n  fifo: true\n  <<: {fifo: false}"), 5, "Put << first"),
    "second document": (manifest().replace("---", "...\nkind: Queue"), 6, "YAML"),
    "kind": (manifest("Qeueu"), 2, "Did you mean Queue?"),
    "version": (manifest().replace("/v1", "/v2"), 1, "Write aws.setpoint.dev/v1"),
    "group": (manifest().replace("aws.", ""), 1, "Write aws.setpoint.dev/v1"),
    "no apiVersion": (manifest().replace("apiVersion", "apiversion"), 1, "Rename apiversion"),
    "no name": (manifest(name=""), 3, "needs a name"),
    "numeric name": (manifest(name="123"), 3, "quotes"),
    "upper-case name": (manifest("Bucket", "Orders"), 3, "lower-case"),
    "dotted name": (manifest(name="a.b"), 3, "set spec.name"),
    "short name": (manifest("Bucket", "ab"), 4, "the default 'ab'"),
    "label": (manifest(metadata="labels: {a: 1}"), 3, "metadata.labels.a: Must be text"),
    "outdented": (manifest(spec="{}\nfifo: true"), 5, "Move it under spec"),
    "spec of another type": (manifest(spec="[]"), 4, "must be a mapping"),
    "twice": (manifest() * 2, 8, "already at a.yaml:1"),
    "twins": (TWINS, 8, "same name in AWS, orders,"),
    "FIFO suffix": (
        manifest(spec="{fifo: true}") + manifest(name="b", spec="{fifo: true, name: orders.fifo}"),
        9,
        "same name in AWS, orders.fifo",
    ),
    "bucket in two regions": (
        manifest("Bucket") + manifest("Bucket", "b", "{name: orders, region: eu-west-1}"),
        9,
        "same name",
    ),
    "no-break space": ("a:\N{NO-BREAK SPACE}b\nc: d", 2, "Line 1 has a no-break space"),
    "list": ("- a\n", 1, "Separate objects with ---"),
    "Latin-1": ("a: b\n# é".encode("latin-1"), 2, "Save the file as UTF-8"),
    "UTF-16 without a mark": (manifest().encode("utf-16-le"), 1, "Save the file as UTF-8"),
    "JSON": ('{"apiVersion": "aws.setpoint.dev/v1",\n"kind":\n"Qeue"}', 2, "mean Queue?"),
    "canonical user": (policy("{Principal: {CanonicalUser: 79a59df9}}"), 4, "by its ARN"),
    "deep policy": (policy("{A: " + "[" * 62 + "]" * 62 + "}"), 4, "limit of 64 levels"),
    "deep YAML": ("[" * 100_000, 1, "limit of 100 levels"),
    "deep JSON": ('{"a":' * 100_000, 1, "limit of 100 levels"),
    "deep aliases": (TOWER, 100, "limit of 100 levels"),
    "alias bomb": (BOMB, 18, "limit of 1,000,000 values"),
}


@pytest.mark.parametrize("name", ERRORS)
def test_an_error_is_reported_once_with_its_cure(name):
    text, line, words = ERRORS[name]
    result = validate(text)
    [error] = result.stderr.splitlines()
    assert error.startswith(f"a.yaml:{line}: error: ")
    assert words in error
    assert result.exit_code == 1


FINE = {
    "no spec": manifest(spec=""),
    "empty documents": "---\n# nothing\n---\n" + manifest(),
    "words for booleans": manifest("Bucket", spec="{versioning: yes}"),
    "spelled numbers": manifest(spec="{messageRetentionSeconds: 1_209_600, delaySeconds: 5.0}"),
    "a date": policy("{Condition: {Bool: {aws:SecureTransport: False}}}"),
    "octal in another kind": manifest() + "apiVersion: v1\nkind: Pod\nspec: {defaultMode: 0644}",
    "another project's Bucket": manifest()
    + "apiVersion: source.toolkit.fluxcd.io/v1\nkind: Bucket",
    "twins with a prefix": TWINS + account("default", "namePrefix: '{namespace}-'"),
    "an observer": manifest() + manifest(name="b", spec="{name: orders, mode: Observe}"),
    "two regions": manifest() + manifest(name="b", spec="{name: orders, region: eu-west-1}"),
    "two accounts": manifest()
    + manifest(name="b", spec="{name: orders, accountRef: {name: far}}")
    + account("far", "roleARN: 'arn:aws:iam::111122223333:role/r'"),
}


@pytest.mark.parametrize("name", FINE)
def test_good_input_passes_in_silence(name):
    result = validate(FINE[name])
    assert (result.exit_code, result.stderr) == (0, "")


def test_warnings_do_not_fail():
    result = validate(
        manifest("Subscription", "s", "{topicRef: {name: t}, queueRef: {name: orders}}")
        + manifest(metadata="namespace: shop", spec="{accountRef: {name: prod}}")
        + policy("{Sid: 1.10}").replace("orders", "priced")
    )
    assert result.exit_code == 0
    for words in ("no Topic t in", "one in namespace shop", "no Account prod", "1.10 as 1.1"):
        assert words in result.stderr


def test_a_field_without_a_value_is_a_warning_but_null_in_a_policy_is_data():
    result = validate(policy("{Sid: null}").replace("{policy", "{fifo: , policy"))
    [warning] = result.stderr.splitlines()
    assert warning.startswith("a.yaml:4: warning: Queue/orders: spec.fifo: With no value")


@pytest.mark.parametrize("text", ["", "---\n# nothing\n"])
def test_standard_input_without_an_object_is_an_error(text):
    result = run("-", input=text)
    assert result.stderr.startswith("<stdin>: error: The input holds no object.")
    assert result.exit_code == 1


def test_a_file_without_an_object_is_a_warning():
    result = validate("# nothing")
    assert result.stderr.startswith("a.yaml: warning: The input holds no object.")
    assert result.exit_code == 0


@pytest.mark.parametrize("name", ["aliases.yaml", "kustomization.yaml", "Chart.yaml"])
def test_aliases_count_over_the_whole_input(name):
    within_the_limit = "".join(BOMB.splitlines(keepends=True)[:17])
    for number in range(40):
        Path(f"in/{number:02}").mkdir(parents=True)
        Path(f"in/{number:02}/{name}").write_text(within_the_limit)
    result = run("in")
    assert result.stderr.count("limit of 1,000,000 values in the whole input") == 1
    assert "in/02" not in result.stderr


def test_bytes_count_over_the_whole_input(monkeypatch):
    monkeypatch.setattr(limits.Budget.__init__, "__defaults__", (150, 0, None))
    for name in "abc":
        Path(f"{name}.yaml").write_text(manifest(name=name))
    [error] = run(".").stderr.splitlines()
    assert error.startswith("b.yaml: error: The input is larger than the limit")


def test_the_region_flag_stands_in_for_objects_that_name_none():
    assert validate(FINE["two regions"], "--region", "eu-west-1").exit_code == 1


def with_a_table(offered):
    """An Access that asks for a table in its own place, under an Account that offers another."""

    def entry(place):
        return {"actions": ["dynamodb:GetItem"], "resources": [f"arn:aws:dynamodb:{place}"]}

    identity = {
        "permissionsBoundaryARN": "arn:aws:iam::111122223333:policy/workloads",
        "podIdentity": {"clusterName": "prod"},
        "grantable": [entry(offered)],
    }
    account = {"namespaceSelector": {}, "workloadIdentity": identity}
    access = {"allow": [entry("$(region):$(accountID):table/orders")]}
    return manifest("Account", "default", json.dumps(account)) + manifest(
        "Access", spec=json.dumps(access)
    )


@pytest.mark.parametrize("place", ["*:111122223333", "eu-west-1:*", "eu-west-1:111122223333"])
def test_the_region_and_id_that_an_account_spells_out_may_be_its_own(place):
    assert validate(with_a_table(f"{place}:table/orders")).stderr == ""


def test_a_cure_has_placeholders_for_the_unknown_region_and_id():
    result = validate(with_a_table("*:*:table/others"))
    assert result.exit_code == 1
    assert "dynamodb:$(region):$(accountID):table/orders" in result.stderr


def test_an_object_that_works_in_only_one_account_has_the_errors_that_it_meets_there():
    theirs = "arn:aws:sqs:eu-west-1:111122223333:theirs"
    result = validate(
        manifest("Account", "default", "{namespaceSelector: {}}")
        + manifest(name="theirs", metadata="namespace: billing")
        + manifest(spec=f'{{deadLetter: {{queueARN: "{theirs}"}}}}')
    )
    assert result.exit_code == 1
    assert "denyOtherNamespaces" in result.stderr


@pytest.mark.parametrize(
    ("kind", "spec"),
    [
        ("Queue", "{adopt: true, deadLetter: {queueRef: {name: shared}}}"),
        ("Access", "{allow: [{queueRef: {name: shared}, to: [send]}]}"),
    ],
)
def test_each_further_user_of_one_queue_adds_one_pass_and_the_same_work(monkeypatch, kind, spec):
    passes, found, reconcile, find = [], [], rehearsal.reconcile, Store.find

    def counting(store, entry):
        found.extend(keys := find(store, entry))
        return keys

    monkeypatch.setattr(rehearsal, "reconcile", lambda p: passes.append(p) or reconcile(p))
    monkeypatch.setattr(Store, "find", counting)
    work = []
    for count in (10, 20, 30):
        passes.clear()
        found.clear()
        users = "".join(manifest(kind, f"user-{n}", spec) for n in range(count))
        assert validate(users + manifest(name="shared"), "--region", "eu-west-1").exit_code == 0
        assert len(passes) <= count + 2
        work.append(len(found))
    assert work[2] - work[1] == work[1] - work[0]


def test_a_misspelt_namespace_is_blamed_on_the_flag():
    result = validate(manifest(), "-n", "Bad_Name")
    assert (result.exit_code, "--namespace" in result.stderr) == (2, True)


def test_a_misspelt_region_is_blamed_on_the_flag():
    result = CliRunner().invoke(command, ["-", "--region", "EU-WEST-1"], input=manifest())
    assert result.exit_code == 2
    assert "such as eu-west-1" in result.stderr


def test_text_that_the_terminal_cannot_encode_is_escaped():
    result = CliRunner(charset="latin-1").invoke(
        command, ["-"], input=manifest(spec="{\u65e5: 1}").encode()
    )
    assert (result.exit_code, "\\u65e5" in result.stderr) == (1, True)


def test_a_forgotten_separator_does_not_hide_an_object():
    result = validate(manifest().replace("---\n", "apiVersion: v1\nkind: Namespace\n"))
    assert "a.yaml:6: error: Namespace/orders: kind: This key is already on" in result.stderr


def test_folders_lists_and_standard_input():
    queue = {"apiVersion": "aws.setpoint.dev/v1", "kind": "Queue", "metadata": {"name": "listed"}}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "shop"}}
    for path, text in {
        "app/b/list.json": json.dumps({"kind": "List", "items": [queue, namespace]}),
        "app/a.yml": manifest(),
        "app/notes.txt": "[",
        "app/.git/x.yaml": "[",
    }.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)
    reading = read(["app", "app/a.yml"])
    assert [m.name for m in reading.manifests] == ["orders", "listed"]
    assert [m.body for m in reading.others] == [namespace]
    assert reading.problems == []
    assert run("app", "-", input=manifest()).stderr.startswith("<stdin>:3: error: Queue/orders")


def test_paths_that_give_nothing_are_errors():
    Path("empty").mkdir()
    with Path("huge.yaml").open("wb") as huge:
        huge.truncate(limits.MAX_MIB * 2**20 + 1)
    assert run("empty", "missing.yaml", "huge.yaml").stderr.splitlines() == [
        "empty: error: This folder has no .yaml, .yml, .json file.",
        "missing.yaml: error: Cannot read it: No such file or directory. Check the path.",
        "huge.yaml: error: The input is larger than the limit of 64 MiB. Pass fewer files.",
    ]


def test_a_users_text_cannot_steer_the_terminal():
    result = validate(manifest(spec=r'{"\e[2J\nx": 1}'))
    [error] = result.stderr.splitlines()
    assert r"spec.\x1b[2J\nx:" in error


def test_it_loads_no_client():
    Path("a.yaml").write_text(manifest() + manifest("Bucket"))
    command = [sys.executable, "-X", "importtime", "-m", "setpoint", "validate", "a.yaml"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = set(done.stderr.split())
    assert "setpoint.providers.aws.registry" in loaded
    assert not {"boto3", "botocore", "kubernetes_asyncio", "aiohttp"} & loaded


def test_a_kind_that_only_the_controller_makes_is_refused_and_never_suggested():
    result = validate(manifest("PendingDeletion") + manifest("Widget"))
    assert result.exit_code == 1
    assert "Only the controller makes a PendingDeletion." in result.output
    assert "Queue" in (offered := result.output.partition("Use one of")[2])
    assert "PendingDeletion" not in offered


def test_a_reference_to_the_old_name_of_a_renamed_object_is_the_error():
    renamed = manifest(name="jobs", spec="{renamedFrom: work}")
    result = validate(renamed + manifest(spec="{deadLetter: {queueRef: {name: work}}}"))
    [error] = [line for line in result.stderr.splitlines() if ": error: " in line]
    assert "Queue/orders" in error
    assert "Queue/default/work does not exist" in error


def notifying(target):
    return manifest("Bucket", "files", f"{{notifications: [{{events: [{CREATED}], {target}}}]}}")


CREATED = "'s3:ObjectCreated:*'"
BY_ARN = notifying("queueARN: 'arn:aws:sqs:us-east-1:123456789012:orders'")
BY_ALIAS = manifest(spec="{encryption: {type: KMS, kmsKeyID: alias/k}}") + manifest("Key", "k")
ADMITTING = (
    "{Statement: [{Effect: Allow, Principal: {Service: s3.amazonaws.com}, Action: 'sqs:*'}]}"
)


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        (BY_ARN + manifest(), "queueRef: {name: orders}"),
        (BY_ARN + manifest(spec=f"{{policy: {ADMITTING}}}"), None),
        (BY_ARN, None),
        (BY_ARN + manifest(spec="{region: eu-west-1}"), None),
        (BY_ALIAS + notifying("queueRef: {name: orders}"), "keyRef: {name: k}"),
        (BY_ALIAS, None),
    ],
)
def test_a_declared_target_that_gets_no_grant_without_a_reference_is_a_warning(text, cure):
    result = validate(text)
    warnings = [line for line in result.stderr.splitlines() if "the sender a grant" in line]
    assert result.exit_code == 0
    assert [f"write {cure}." in line for line in warnings] == ([True] if cure else [])


def test_a_namespaces_label_that_is_not_text_is_a_warning():
    metadata = "{name: a, labels: {on-call: true}, annotations: {a: 3}}"
    result = validate(f"apiVersion: v1\nkind: Namespace\nmetadata: {metadata}")
    assert "warning: Namespace/a: metadata.labels.on-call" in result.stderr
    assert "warning: Namespace/a: metadata.annotations.a" in result.stderr
    assert "quotes" in result.stderr


@pytest.mark.parametrize("flags", [(), ("--region", "us-east-1")])
@pytest.mark.parametrize(
    ("theirs", "warned"),
    [("{}", True), ("{allowedNamespaces: [default]}", False), ("{region: eu-west-1}", False)],
)
def test_an_arn_that_may_mean_another_namespaces_resource_is_a_warning(theirs, warned, flags):
    topic = manifest("Topic", "news", theirs, "namespace: hub")
    result = validate(
        topic + notifying("topicARN: 'arn:aws:sns:us-east-1:123456789012:news'"), *flags
    )
    assert result.exit_code == 0
    assert (
        "warning: Bucket/files" in result.stderr and "another namespace's" in result.stderr
    ) is warned


@pytest.mark.parametrize("step", [1, -1])
def test_a_default_that_names_another_namespaces_bucket_is_refused_in_any_order(step):
    terms = "{namespaceSelector: {}, defaults: {bucket: {logging: {bucket: central}}}}"
    central = manifest("Bucket", "central", "{logging: {}}", "namespace: platform")
    objects = [manifest("Account", "default", terms), central, manifest("Bucket", "files")]
    assert "error: Bucket/files: spec.logging.bucket" in validate("".join(objects[::step])).stderr


def test_metadata_that_the_server_sets_is_not_read():
    assert validate(manifest(metadata="generation: abc")).exit_code == 0
