"""A bucket's static website, and its CORS rules."""

from typing import Annotated, Literal

from pydantic import Field

from setpoint.crds.base import MAX_INT32, Identifier, Model, Text
from setpoint.crds.rules import Rule, filled, has, one_of

_Texts = Annotated[list[Text], Field(max_length=100)]
_Key = Annotated[str, Field(min_length=1, max_length=1024)]
_Method = Literal["GET", "PUT", "POST", "DELETE", "HEAD"]


class CORSRule(Model):
    id: Identifier | None = None
    """The rule's name."""
    allowedOrigins: Annotated[list[Text], Field(min_length=1, max_length=100)]
    """The origins that may call the bucket. Each may hold one `*`."""
    allowedMethods: Annotated[list[_Method], Field(min_length=1, max_length=5)]
    """The methods that the origins may use."""
    allowedHeaders: _Texts | None = None
    """The headers that the origins may send."""
    exposeHeaders: _Texts | None = None
    """The response headers that scripts may read."""
    maxAgeSeconds: Annotated[int, Field(ge=0, le=MAX_INT32)] | None = None
    """How long a browser may cache the preflight answer."""


class RedirectAll(Model):
    hostName: _Key
    """The host to redirect to."""
    protocol: Literal["http", "https"] | None = None
    """The protocol to redirect to. Default: that of the request."""


class RoutingCondition(Model):
    keyPrefixEquals: Text | None = None
    """Only keys that start with this."""
    httpErrorCodeReturnedEquals: Annotated[int, Field(ge=400, le=599)] | None = None
    """Only requests that would fail with this status."""


class Redirect(Model):
    hostName: _Key | None = None
    """The host to redirect to."""
    protocol: Literal["http", "https"] | None = None
    """The protocol to redirect to. Default: that of the request."""
    httpRedirectCode: Annotated[int, Field(ge=301, le=399)] | None = None
    """The status of the redirect."""
    replaceKeyPrefixWith: Text | None = None
    """What replaces `keyPrefixEquals`."""
    replaceKeyWith: Text | None = None
    """What replaces the whole key."""

    rules = (
        Rule(
            one_of("replaceKeyPrefixWith", "replaceKeyWith", or_none=True),
            "set replaceKeyPrefixWith or replaceKeyWith, not both",
        ),
    )


class RoutingRule(Model):
    condition: RoutingCondition | None = None
    """Which requests are redirected. Default: all."""
    redirect: Redirect
    """Where those requests go."""


class Website(Model):
    indexDocument: _Key | None = None
    """What a request for a folder returns, such as `index.html`."""
    errorDocument: _Key | None = None
    """The key of the error page."""
    routingRules: Annotated[list[RoutingRule], Field(max_length=50)] | None = None
    """Redirects, of which the first that matches applies."""
    redirectAllRequestsTo: RedirectAll | None = None
    """Redirect everything, in place of serving the bucket."""

    rules = (
        Rule(
            one_of("indexDocument", "redirectAllRequestsTo", or_none=True),
            "set indexDocument or redirectAllRequestsTo, not both",
        ),
        Rule(
            (has("errorDocument") | filled("routingRules")).implies(has("indexDocument")),
            "errorDocument and routingRules need indexDocument",
        ),
    )
