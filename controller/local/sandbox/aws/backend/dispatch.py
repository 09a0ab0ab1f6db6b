"""Hands a call to moto, without a second HTTP server in between."""

import io
import sys
from functools import cache
from typing import Any
from urllib.parse import unquote

from moto.core.request import Request
from moto.s3.responses import S3Response
from moto.sns.responses import SNSResponse
from moto.sqs.responses import SQSResponse
from werkzeug.test import run_wsgi_app

from setpoint.controller.local.sandbox.aws.call import Call, Refusal, Reply

# moto's extras that are not named as their service signs.
_EXTRAS = {"lambda": "awslambda", "states": "stepfunctions", "cognito-idp": "cognitoidp"}
SERVER_HEADERS = {"status", "date", "server", "transfer-encoding"}


def _environ(call: Call) -> dict[str, Any]:
    target = f"/{call.resource}{call.target}" if call.bucket_in_host else call.target
    path, _, query = target.partition("?")
    environ: dict[str, Any] = {
        f"HTTP_{name.upper().replace('-', '_')}": value
        for name, value in call.headers.items()
        if name not in ("content-length", "content-type", "transfer-encoding")
    }
    if call.service == "s3":
        environ["HTTP_HOST"] = "localhost"  # moto takes a dotted host for a bucket's name.
    if "content-type" in call.headers:
        environ["CONTENT_TYPE"] = call.headers["content-type"]
    return environ | {
        "REQUEST_METHOD": call.method,
        "RAW_URI": target,
        "PATH_INFO": unquote(path, "latin-1"),
        "QUERY_STRING": query,
        "CONTENT_LENGTH": str(len(call.body)),
        "SERVER_NAME": "localhost",
        "SERVER_PORT": "80",
        "HTTP_X_MOTO_ACCOUNT_ID": call.account,
        "wsgi.input": io.BytesIO(call.body),
        "wsgi.errors": sys.stderr,
        "wsgi.url_scheme": "http",
    }


@cache
def _wsgi_app() -> Any:
    from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app

    return DomainDispatcherApplication(create_backend_app)


def _handler(call: Call) -> Any:
    """Returns moto's view for a common service, which its WSGI app is slow to find."""
    if call.service == "s3":
        return S3Response.key_dispatch if "Key" in call.params else S3Response.bucket_dispatch
    if call.service == "sts":
        from moto.sts.responses import TokenResponse

        return TokenResponse.dispatch
    if call.service == "iam":
        from moto.iam.responses import IamResponse

        return IamResponse.dispatch
    if call.service == "kms":
        from moto.kms.responses import KmsResponse

        return KmsResponse.dispatch
    return {"sqs": SQSResponse.dispatch, "sns": SNSResponse.dispatch}.get(call.service)


def _ask_other_service(call: Call) -> tuple[Any, str, Any]:
    application = _wsgi_app().get_application(_environ(call))
    application.config["PROPAGATE_EXCEPTIONS"] = True  # Flask would hide them behind a bare 500.
    return run_wsgi_app(application, _environ(call), buffered=True)


def _missing_module(call: Call, module: str | None) -> Refusal:
    message = (
        f"moto needs the module {module} for this call. Install it beside Setpoint with "
        f"`pip install 'moto[{_EXTRAS.get(call.service, call.service)}]'`, and start again."
    )
    return Refusal("NotImplemented", message, 501)


def ask_moto(call: Call) -> Reply:
    headers: Any
    if handler := _handler(call):
        request = Request(_environ(call))
        request.from_wsgi_server = True
        status, headers, body = handler(request, request.raw_url, request.headers)
    else:
        try:
            chunks, line, headers = _ask_other_service(call)
        except ModuleNotFoundError as error:
            raise _missing_module(call, error.name) from None
        status, body = line.split()[0], b"".join(chunks)
    dropped = SERVER_HEADERS if call.method == "HEAD" else SERVER_HEADERS | {"content-length"}
    return Reply(
        int(status),
        body.encode() if isinstance(body, str) else body or b"",
        {name: str(value) for name, value in headers.items() if name.lower() not in dropped},
    )
