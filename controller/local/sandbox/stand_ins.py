"""Makes, in the local AWS, what a platform team would have made before any Access is applied."""

import json
from contextlib import suppress
from functools import cached_property
from typing import Any

import botocore.session
from botocore.config import Config
from botocore.exceptions import ClientError

from setpoint.controller.local.sandbox.local_aws import CONTROLLER_KEY
from setpoint.crds.base import Json
from setpoint.providers.state import Arn

__all__ = ["ClientError", "StandIns"]


class StandIns:
    def __init__(self, endpoint: str) -> None:
        self._endpoint = endpoint

    @cached_property
    def _session(self) -> botocore.session.Session:
        unconfigured: Any = dict.fromkeys(("profile", "config_file"), (None, None, None, None))
        return botocore.session.Session(session_vars=unconfigured)

    def create_policy(self, arn: str, document: Json) -> bool:
        """Makes the policy unless it exists, and says whether it did."""
        parts = Arn.parse(arn)
        if parts.account_id == "aws":  # The local AWS has those that AWS publishes.
            return False
        path, _, name = parts.name.removeprefix("policy").rpartition("/")
        iam = self._client("iam", "us-east-1", parts.account_id)
        with suppress(iam.exceptions.EntityAlreadyExistsException):
            iam.create_policy(PolicyName=name, Path=f"{path}/", PolicyDocument=json.dumps(document))
            return True
        return False

    def replace_policy(self, arn: str, document: Json) -> None:
        """Makes the document the policy's default version, or makes the policy if it is missing."""
        if (owner := Arn.parse(arn).account_id) == "aws" or self.create_policy(arn, document):
            return
        iam = self._client("iam", "us-east-1", owner)
        for version in iam.list_policy_versions(PolicyArn=arn)["Versions"]:  # IAM keeps only five.
            if not version["IsDefaultVersion"]:
                iam.delete_policy_version(PolicyArn=arn, VersionId=version["VersionId"])
        iam.create_policy_version(
            PolicyArn=arn, PolicyDocument=json.dumps(document), SetAsDefault=True
        )

    def create_cluster(self, name: str, region: str, account_id: str) -> None:
        role = f"arn:aws:iam::{account_id}:role/cluster"
        with suppress(ClientError):  # It exists, or else the Access will say what is wrong with it.
            eks = self._client("eks", region, account_id)
            eks.create_cluster(name=name, roleArn=role, resourcesVpcConfig={})

    def _client(self, service: str, region: str, account_id: str) -> Any:
        def as_account(request: Any, **_: object) -> None:
            request.headers["x-moto-account-id"] = account_id

        client = self._session.create_client(
            service,
            region,
            endpoint_url=self._endpoint,
            aws_access_key_id=CONTROLLER_KEY,
            aws_secret_access_key="sandbox",
            config=Config(proxies={}),
        )
        client.meta.events.register("before-sign", as_account)
        return client
