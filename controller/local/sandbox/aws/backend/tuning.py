"""Changes to moto that keep it offline, keep it from blocking, and save it repeated work."""

import sys
from functools import cache
from typing import Any

import botocore.session
from moto.core import responses
from moto.core import utils as moto_utils
from moto.core.base_backend import AccountSpecificBackend
from moto.core.loaders import create_loader
from moto.s3 import models as s3_models
from moto.sns.models import Subscription
from moto.sqs.models import SQSBackend

from setpoint.controller.local.sandbox.aws.long_polls import NoMessagesYet

POLL_SECONDS = 0.05
OUTBOUND = frozenset(
    {"socket.connect", "socket.sendto", "socket.getaddrinfo", "socket.gethostbyname"}
)


def replace(owner: Any, name: str, value: Any) -> None:
    getattr(owner, name)  # Fail at the start if a new moto has renamed it.
    setattr(owner, name, value)


def forbid_connections() -> None:
    """From now on this process reaches nothing: no endpoint, no Docker, no name server."""

    def refuse(event: str, _: tuple[Any, ...]) -> None:
        if event in OUTBOUND:
            raise PermissionError("the sandbox's AWS opens no connections")

    sys.addaudithook(refuse)


def _deliver_to_queues_only() -> None:
    publish = Subscription.publish

    def publish_to_queue(self: Any, *args: Any, **kwargs: Any) -> None:
        if self.protocol == "sqs":
            publish(self, *args, **kwargs)

    replace(Subscription, "publish", publish_to_queue)


def _never_block() -> None:
    receive = SQSBackend.receive_message

    def receive_now(self: Any, name: str, count: int, wait: int, *args: Any) -> Any:
        messages = receive(self, name, count, 0, *args)
        if wait and not messages:
            raise NoMessagesYet(wait, retry_in=POLL_SECONDS)
        return messages

    replace(SQSBackend, "receive_message", receive_now)


def _compute_once() -> None:
    # moto inspects its handler class and respells names letter by letter, on every request.
    replace(responses, "method_names_from_class", cache(moto_utils.method_names_from_class))
    respell = moto_utils.camelcase_to_underscores
    cached = cache(respell)
    for name, module in list(sys.modules.items()):
        if name.startswith("moto.") and vars(module).get("camelcase_to_underscores") is respell:
            replace(module, "camelcase_to_underscores", cached)

    # It lists all of botocore's services again for each one whose model it loads, and loads each
    # model again to learn the service's regions.
    loader, session = create_loader(), botocore.session.Session()
    session.register_component("data_loader", loader)
    replace(moto_utils, "create_loader", lambda: loader)
    replace(AccountSpecificBackend, "get_session", lambda: session)

    # It loads EventBridge to announce a new bucket, though nobody listens until that is loaded.
    announce = vars(s3_models)["events_send_notification"]
    replace(
        s3_models,
        "events_send_notification",
        lambda **event: "moto.events.models" in sys.modules and announce(**event),
    )


def _sign_with_one_key() -> None:
    # moto makes an RSA key for each subscription that it signs a message for.
    new_key = Subscription.private_key
    one_key = cache(lambda: new_key(None))
    replace(Subscription, "private_key", lambda _: one_key())


def tune_moto(plain: bool) -> None:
    _compute_once()
    if plain:  # Otherwise no message reaches moto.
        _deliver_to_queues_only()
        _never_block()
        _sign_with_one_key()
