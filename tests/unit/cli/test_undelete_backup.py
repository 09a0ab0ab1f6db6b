"""The copy that `undelete` keeps of an object."""

from setpoint.controller.cli.common.cluster import FIELD_MANAGER
from setpoint.controller.cli.undelete.backup import Backup
from setpoint.controller.engine.state.objects import Object
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import UNDELETE


def test_the_request_to_undelete_does_not_change_the_copy():
    def copy_of(**metadata):
        return Backup.of(Object(ObjectKey("Queue", "shop", "orders"), {"metadata": metadata}))

    from_git, ours = {"manager": "flux"}, {"manager": FIELD_MANAGER}
    before = copy_of(managedFields=[from_git])
    assert before.managed_fields == [from_git]
    assert copy_of(managedFields=[from_git, ours], annotations={UNDELETE: "uid"}) == before
