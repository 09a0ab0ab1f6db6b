"""The options that several commands take."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

from setpoint.controller.local.sandbox.lookup import parse_access

F = TypeVar("F", bound=Callable[..., Any])


class Matching(click.ParamType[str]):
    def __init__(self, name: str, pattern: str, expected: str) -> None:
        self.name, self._pattern, self._expected = name, pattern, expected

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if not re.fullmatch(self._pattern, value, re.ASCII):
            self.fail(f"{value!r} is not {self._expected}.", param, ctx)
        return str(value)

    def split_envvar_value(self, rv: str) -> list[str]:
        return rv.replace(",", " ").split()


CLUSTER_NAME = Matching("name", r"[\w.:@=+-]{1,100}", "up to 100 letters, digits and _ . : @ = + -")
REGION = Matching("region", r"[a-z]{2,4}(-[a-z]+)+-\d+", "an AWS region, such as eu-west-1")
ACCOUNT = Matching("name", r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?", "an Account's name")
NAMESPACE = Matching("name", r"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?", "a namespace's name")
MANIFESTS = click.Path(allow_dash=True, readable=False)
"""A file, a folder or `-`. The manifests' reader reports one that cannot be read."""


def setting(flag: str, *names: str, **attributes: Any) -> Callable[[F], F]:
    """An option that can also be set as SETPOINT_<FLAG>."""
    variable = "SETPOINT_" + flag.partition("/")[0].removeprefix("--").replace("-", "_").upper()
    return click.option(flag, *names, envvar=variable, show_envvar=True, **attributes)


def cluster_name(required: bool) -> Callable[[F], F]:
    return setting(
        "--cluster-name",
        type=CLUSTER_NAME,
        required=required,
        help="This cluster's name in the ownership tags.",
    )


def region() -> Callable[[F], F]:
    return setting(
        "--region", type=REGION, help="The default AWS region.  [default: the AWS configuration's]"
    )


def manifest_namespace() -> Callable[[F], F]:
    return click.option(
        "--namespace",
        "-n",
        type=NAMESPACE,
        default="default",
        show_default=True,
        help="The namespace of manifests that name none.",
    )


def kubeconfig() -> Callable[[F], F]:
    """Adds --kubeconfig and --context, which choose the cluster together."""
    file = setting(
        "--kubeconfig",
        type=click.Path(exists=True, dir_okay=False),
        help="The cluster.  [default: KUBECONFIG, ~/.kube/config, the pod's service account]",
    )
    context = setting(
        "--context", metavar="NAME", help="The kubeconfig's context.  [default: its current one]"
    )
    return lambda command: file(context(command))


def access(help_text: str) -> Callable[[F], F]:
    """Adds --as, which names an Access in the sandbox."""

    def check(_ctx: click.Context, _option: click.Parameter, text: str | None) -> str | None:
        try:
            if text is not None:
                parse_access(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
        return text

    help_text += " Also access/NAMESPACE/NAME."
    return click.option("--as", "access", metavar="access/NAME", callback=check, help=help_text)


def output(*formats: str) -> Callable[[F], F]:
    """Adds --output, which takes text, json, and these further formats."""
    choice = click.Choice(["text", "json", *formats])
    return click.option("--output", "-o", type=choice, default="text", show_default=True)


def object_namespace() -> Callable[[F], F]:
    help_text = "The object's namespace.  [default: the kubeconfig's]"
    return click.option("--namespace", "-n", type=NAMESPACE, help=help_text)


def leader_namespace() -> Callable[[F], F]:
    return setting(
        "--leader-namespace",
        type=NAMESPACE,
        help="Where the controller is, if you may not search every namespace.  "
        "[default: setpoint-system and the kubeconfig's]",
    )


def timeout(help_text: str) -> Callable[[F], F]:
    return click.option(
        "--timeout",
        type=click.IntRange(1, 86400),
        default=60,
        show_default=True,
        metavar="SECONDS",
        help=help_text,
    )
