"""The pass over an Account, which stands for no resource."""

from setpoint.controller.engine.inputs import references
from setpoint.controller.engine.inputs.account_policy import (
    check_not_paused,
    role_of,
    users_of_account,
)
from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.outcome import Outcome
from setpoint.controller.engine.state.ownership import Ownership
from setpoint.crds.status import Stalled
from setpoint.crds.validation import SpecError, parse_spec
from setpoint.providers.errors import Permanent


async def reconcile_account(p: Pass) -> Outcome | None:
    """Checks that the Account reaches AWS, and holds up its deletion while objects use it."""
    account = p.obj
    if account.terminating:
        users = users_of_account(account, p.cache) if account.has_finalizer else []
        if users and not await p.is_uninstalling():
            raise references.in_use(users)
        await p.writer.set_finalizer(False)
        return None
    await p.writer.set_finalizer(True)
    check_not_paused(account)
    try:
        role = role_of(parse_spec(account.kind, account.spec))
    except SpecError as error:
        raise Permanent(Stalled.INVALID_SPEC, str(error)) from None
    p.draft.ownership = Ownership(account_id=(await p.connect(role)).account_id)
    return Outcome()
