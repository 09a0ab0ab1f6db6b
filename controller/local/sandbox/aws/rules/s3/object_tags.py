"""An object's tags."""

from urllib.parse import parse_qsl
from xml.etree.ElementTree import Element

from setpoint.controller.local.sandbox.aws.call import (
    Call,
    Refusal,
    Reply,
    parse_xml,
)
from setpoint.controller.local.sandbox.aws.rules.book import Book
from setpoint.controller.local.sandbox.aws.rules.s3 import events, wire
from setpoint.controller.local.sandbox.aws.rules.tags import check_text, in_elements, repeated

book = Book()
MOST_TAGS = 10
HEADER = "x-amz-tagging"


def _checked(pairs: list[tuple[str, str]]) -> dict[str, str]:
    keys = [key for key, _ in pairs]
    for key, value in pairs:
        if keys.count(key) > 1:
            raise repeated(key)
        if key.startswith("aws:"):
            raise Refusal("InvalidTag", "Your TagKey cannot be prefixed with aws:", TagKey=key)
        check_text(key, value)
        if len(pairs) > MOST_TAGS:
            raise Refusal("BadRequest", f"Object tags cannot be greater than {MOST_TAGS}")
    return dict(pairs)


def _in_document(tagging: Element) -> dict[str, str]:
    return _checked(in_elements(tagging.findall("TagSet/Tag")))


def sent(call: Call) -> dict[str, str]:
    """The tags of a PutObjectTagging, of a form, or of an upload's header."""
    if call.operation == "PutObjectTagging":
        return _in_document(call.xml)
    if call.form and (text := call.form.fields.get("tagging")):
        return _in_document(parse_xml(text.encode()))
    text = call.headers.get(HEADER, "")
    pairs = parse_qsl(text, keep_blank_values=True)
    if len(dict(pairs)) < len(pairs) or any(part.count("=") > 1 for part in text.split("&")):
        raise wire.invalid_argument(
            f"The header '{HEADER}' shall be encoded as UTF-8 then URLEncoded URL query parameters "
            "without tag name duplicates.",
            HEADER,
            text,
        )
    return _checked(pairs)


@book.on("s3:GetObjectTagging")
def each_version_has_its_own_tags(call: Call) -> Reply:
    """Each version has its own tags. Asking for a delete marker's is MethodNotAllowed."""
    bucket, version = wire.version_of(call)
    tags = [{"Key": key, "Value": value} for key, value in version.tags.items()]
    return wire.reply("Tagging", {"TagSet": {"Tag": tags}}, wire.version_header(bucket, version))


@book.on("s3:PutObjectTagging", "s3:DeleteObjectTagging")
def tags_are_replaced_as_a_whole(call: Call) -> Reply:
    """An object has up to 10 tags, with different keys, and none under `aws:`."""
    bucket, version = wire.version_of(call)
    is_put = call.method == "PUT"
    version.tags = sent(call) if is_put else {}
    events.announce(bucket, f"ObjectTagging:{call.method.title()}", version, call)
    return Reply(200 if is_put else 204, headers=wire.version_header(bucket, version))
