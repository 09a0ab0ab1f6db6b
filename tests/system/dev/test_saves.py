"""One open-ended session, and everything that a person does to the files meanwhile.

What takes kubectl or an API server's own checks runs with a cluster, and the rest without one.
"""

import os
import signal

import pytest

from tests.system.dev.driver import Dev, core, manifest, save

WIDGETS = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.shop.example"},
    "spec": {
        "group": "shop.example",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {
                "name": "v1",
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": {"type": "object"}},
            }
        ],
    },
}


class Session:
    def __init__(self, folder, *mode):
        self.files = folder / "manifests"
        self.files.mkdir()
        save(self.files / "first.yaml", manifest("Queue", "first"))
        self.run = Dev(folder, self.files, *mode, env={"AWS_PROFILE": "production"})

    def save(self, name, *manifests, expect="Saved:"):
        self.after(lambda: save(self.files / name, *manifests), expect)

    def after(self, change, expect="Saved:"):
        before = (self.run.out + self.run.err).count(expect)
        change()
        self.run.says(expect, before + 1)

    def queue(self, name):
        """Its attributes in AWS, or nothing."""
        try:
            url = self.sqs.get_queue_url(QueueName=name)["QueueUrl"]
            return self.sqs.get_queue_attributes(QueueUrl=url, AttributeNames=["All"])["Attributes"]
        except self.sqs.exceptions.QueueDoesNotExist:
            return {}

    def live_uid(self, name):
        metadata = self.kube.get("Queue", name, "default")["metadata"]
        assert "deletionTimestamp" not in metadata
        return metadata["uid"]


def _running(folder, *mode):
    session = Session(folder, *mode)
    try:
        session.sqs = session.run.sqs()
        session.kube = None if mode else session.run.kube()
        session.run.says("Queue/default/first: Ready")
        yield session
        os.killpg(session.run.popen.pid, signal.SIGINT)
        assert session.run.wait() == 0
        assert session.run.leftovers() == []
    finally:
        session.run.close()


@pytest.fixture(scope="module")
def in_memory(tmp_path_factory):
    yield from _running(tmp_path_factory.mktemp("saves"), "--no-cluster")


@pytest.fixture(scope="module")
def with_cluster(tmp_path_factory):
    yield from _running(tmp_path_factory.mktemp("saves"))


@pytest.fixture(params=["in_memory", pytest.param("with_cluster", marks=pytest.mark.soak)])
def session(request):
    return request.getfixturevalue(request.param)


def test_the_output_is_plain_and_unsets_the_users_profile(session):
    assert "\nunset AWS_PROFILE\n" in session.run.out
    assert "\x1b" not in session.run.out


def test_a_new_file_an_edit_and_a_removal_reach_aws(session):
    run, output = session.run, {"configMap": "edited"}
    session.save("edit.yaml", manifest("Queue", "edited", delaySeconds=1, output=output))
    run.until(lambda: session.queue("edited").get("DelaySeconds") == "1")
    file = session.files / "edit.yaml"
    session.after(lambda: file.write_text(file.read_text().replace("Seconds: 1", "Seconds: 2")))
    run.until(lambda: session.queue("edited")["DelaySeconds"] == "2")

    session.after(file.unlink, "Saved: 0 applied, 1 deleted.")
    run.says("Queue/default/edited: Deleted")
    assert not session.queue("edited")

    # The ConfigMap went with its owner, so its name is free.
    session.save("edit.yaml", manifest("Queue", "heir", output=output))
    run.says("Queue/default/heir: Ready")


def test_a_bad_save_changes_nothing(session):
    file, refused = session.files / "bad.yaml", "This save was not applied"
    session.save("bad.yaml", manifest("Queue", "kept"), manifest("Queue", "fixed"))
    session.run.says("Queue/default/kept: Ready")
    session.run.says("Queue/default/fixed: Ready")

    session.after(lambda: file.write_text("kind: [Queue\n"), refused)
    assert f"{file}:1: error: Not valid YAML" in session.run.err
    session.after(lambda: file.write_text(""), "This file is empty now")
    only_the_cluster_knows = manifest("Queue", "fixed", fifo=True)
    session.save("bad.yaml", manifest("Queue", "early"), only_the_cluster_knows, expect="refuses")

    session.save("bad.yaml", manifest("Queue", "kept"), manifest("Queue", "fixed"))
    session.after(lambda: file.rename(session.files / "moved.yaml"), "Saved: 0 applied, 0 deleted")
    assert "Queue/default/early" not in session.run.out
    assert "Queue/default/kept: Delet" not in session.run.out


def test_an_object_that_is_put_back_while_it_is_deleted_keeps_its_data(session):
    held = manifest("Queue", "back")
    session.save("back.yaml", held)
    session.run.says("Queue/default/back: Ready")
    url = session.sqs.get_queue_url(QueueName="back")["QueueUrl"]
    session.sqs.send_message(QueueUrl=url, MessageBody="unread")
    session.after((session.files / "back.yaml").unlink)
    session.run.says("Queue/default/back: NotEmpty")
    session.run.says("If it was deleted by mistake, declare it again.")

    session.save("back.yaml", held, expect="will then be made again")
    session.run.says("Queue/default/back: Ready", 2)
    assert session.queue("back")["ApproximateNumberOfMessages"] == "1"


def test_a_config_map_in_the_files_is_not_taken_for_an_output(session):
    queue = manifest("Queue", "greedy", output={"configMap": "theirs"})
    deployment = {"apiVersion": "no.example/v1", "kind": "Robot", "metadata": {"name": "r"}}
    session.save("theirs.yaml", core("ConfigMap", "theirs", data={"a": "b"}), queue, deployment)
    session.run.says("ConfigMap/default/theirs exists, and is not this object's")
    assert "Skipped Robot/r" in session.run.err


def test_other_kinds_are_applied_or_skipped(with_cluster):
    session = with_cluster
    widget = {"apiVersion": "shop.example/v1", "kind": "Widget", "metadata": {"name": "w"}}
    unknown = {"apiVersion": "no.example/v1", "kind": "Gadget", "metadata": {"name": "[b]g"}}
    settings = core("ConfigMap", "settings", data={"a": "b"})
    settings["metadata"]["namespace"] = "only-named"
    session.save("other.yaml", widget, unknown, settings, WIDGETS)
    assert session.kube.get("Widget", "w", "default")
    assert session.kube.get("ConfigMap", "settings", "only-named")["data"] == {"a": "b"}
    assert "Skipped Gadget/[b]g" in session.run.err
    assert "Skipped Widget" not in session.run.err

    session.after((session.files / "other.yaml").unlink, "Saved: 0 applied, 2 deleted.")
    assert session.kube.get("ConfigMap", "settings", "only-named") is None
    assert session.kube.get("Namespace", "only-named")["status"]["phase"] == "Active"


def test_text_beyond_ascii_reaches_the_api_server(with_cluster):
    session, text = with_cluster, "Orders \N{ROCKET} für alle"
    session.save("emoji.yaml", manifest("Key", "emoji", description=text))
    session.run.says("Key/default/emoji: Ready")
    described = session.run.client("kms").describe_key(KeyId="alias/emoji")
    assert described["KeyMetadata"]["Description"] == text


def test_what_kubectl_applies_is_served_and_survives_a_save(with_cluster):
    session = with_cluster
    session.kube.apply(manifest("Queue", "by-hand"))
    session.run.says("Queue/default/by-hand: Ready")
    session.save("first.yaml", manifest("Queue", "first", delaySeconds=3))
    assert session.live_uid("by-hand")
