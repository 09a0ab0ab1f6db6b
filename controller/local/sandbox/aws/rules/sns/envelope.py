"""The JSON document in which SNS wraps a message, and its signature."""

from base64 import b64encode
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from setpoint.controller.local.sandbox.aws import backend
from setpoint.controller.local.sandbox.aws.call import Call, Reply, timestamp
from setpoint.controller.local.sandbox.aws.routing import CERTIFICATE_PATH
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.sns.message_format import Publication

book = Book()
_SIGNED = ("Message", "MessageId", "Subject", "Timestamp", "TopicArn", "Type")


@cache
def _key() -> Any:
    from cryptography.hazmat.primitives.asymmetric import rsa  # Few sandboxes need it.

    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _signature(fields: dict[str, Any], version: str) -> str:
    from cryptography.hazmat.primitives import hashes
    from cryptography.hazmat.primitives.asymmetric import padding

    text = "".join(f"{name}\n{fields[name]}\n" for name in _SIGNED if name in fields)
    digest = hashes.SHA1() if version == "1" else hashes.SHA256()
    return b64encode(_key().sign(text.encode(), padding.PKCS1v15(), digest)).decode()


def wrap(topic: Any, message: Publication, ids: dict[str, str], endpoint: str) -> dict[str, Any]:
    """Returns the envelope without the `UnsubscribeURL`. A FIFO topic's is not signed."""
    fields: dict[str, Any] = {"Type": "Notification", **ids, "TopicArn": topic.arn}
    if message.subject:
        fields["Subject"] = message.subject
    fields |= {"Message": message.text_for_queues, "Timestamp": timestamp()}
    if not topic.fifo_topic:
        version = backend.kept(topic).get("SignatureVersion") or "1"
        fields |= {"SignatureVersion": version, "Signature": _signature(fields, version)}
        fields["SigningCertURL"] = endpoint + CERTIFICATE_PATH
    if message.attributes:
        fields["MessageAttributes"] = {
            name: {"Type": one["DataType"], "Value": one.get("StringValue") or one["BinaryValue"]}
            for name, one in message.attributes.items()
        }
    return fields


@book.on("sns:GetSigningCertificate")
def an_envelopes_signature_can_be_verified(_: Call) -> Reply:
    """`SigningCertURL` leads to the local AWS, which serves a certificate that it signed itself."""
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization

    name, now = x509.Name.from_rfc4514_string("CN=sns.amazonaws.com"), datetime.now(UTC)
    builder = x509.CertificateBuilder(
        name, name, _key().public_key(), 1, now - timedelta(days=1), now + timedelta(days=365)
    )
    return Reply(
        body=builder.sign(_key(), hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
    )
