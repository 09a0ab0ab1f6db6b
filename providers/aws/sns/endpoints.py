"""How a subscription's endpoint is spelled, and how status names it without giving it away."""

import re
from hashlib import sha256

_PHONE_NUMBER = re.compile(r"[-+./() 0-9]+")
_PASSWORD = re.compile(r"^(https?://[^/:@]*):[^/]*@")


def in_normal_form(endpoint: str) -> str:
    """Spells a phone number with a plus and digits only, since SNS takes any spelling for it."""
    return "+" + re.sub(r"\D", "", endpoint) if _PHONE_NUMBER.fullmatch(endpoint) else endpoint


def has_password(endpoint: str) -> bool:
    return _without_password(endpoint) != endpoint


def as_listed(endpoint: str) -> str:
    """Returns the spelling by which an endpoint is looked up in SNS's lists."""
    return in_normal_form(_without_password(endpoint))


def _without_password(endpoint: str) -> str:
    """Stars out an endpoint's password, as SNS does in its lists."""
    return _PASSWORD.sub(r"\1:****@", endpoint)


def digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def name_of(topic_arn: str, protocol: str, endpoint: str) -> str:
    """Returns a subscription's name in status. It hides the endpoint, which may be secret."""
    return f"{topic_arn}/{protocol}/{digest(as_listed(endpoint))}"
