"""Terraform and its AWS provider, with every endpoint on loopback."""

import json

from benchmarks import commands
from benchmarks.lab import Lab
from benchmarks.workload import SPECS, THREADS, Item
from setpoint.controller.local.sandbox import binaries
from setpoint.controller.local.sandbox.local_aws import REGION


def configuration(endpoint: str, fleet: list[Item]) -> dict:
    resources: dict[str, dict] = {}
    for kind, name in fleet:
        spec = SPECS[kind]
        if kind == "Queue":
            timeout = {"visibility_timeout_seconds": spec["visibilityTimeoutSeconds"]}
            blocks = {"aws_sqs_queue": {"name": name, "tags": spec["tags"]} | timeout}
        else:
            blocks = {
                "aws_s3_bucket": {"bucket": name, "tags": spec["tags"]},
                "aws_s3_bucket_versioning": {
                    "bucket": f"${{aws_s3_bucket.{name}.id}}",
                    "versioning_configuration": {"status": "Enabled"},
                },
            }
        for resource, block in blocks.items():
            resources.setdefault(resource, {})[name] = block
    provider = {
        "region": REGION,
        "s3_use_path_style": True,
        "skip_metadata_api_check": True,
        "endpoints": dict.fromkeys(("iam", "s3", "s3control", "sqs", "sts"), endpoint),
    }
    return {"provider": {"aws": provider}, "resource": resources}


class Terraform:
    def __init__(self, lab: Lab, name: str, fleet: list[Item]) -> None:
        self._lab, self._folder = lab, lab.scope.folder / name
        self._folder.mkdir()
        (self._folder / "main.tf.json").write_text(json.dumps(configuration(lab.proxy.url, fleet)))
        # With the provider's folder named here, there is no `init` and no registry.
        plugins = json.dumps(str(binaries.pinned("terraform-provider-aws").parent))
        settings = self._folder / "terraformrc"
        settings.write_text(
            "disable_checkpoint = true\n"
            f'provider_installation {{\n dev_overrides {{\n "hashicorp/aws" = {plugins}\n }}\n}}\n'
        )
        inherited = {
            name: value
            for name, value in lab.environment.items()
            if not name.startswith("TF_") and not name.lower().endswith("_proxy")
        }
        self._environment = inherited | {
            "TF_CLI_CONFIG_FILE": str(settings),
            "CHECKPOINT_DISABLE": "1",
            # S3 Control puts the account ID before the host. As a proxy, the lab gets that too.
            "HTTP_PROXY": lab.proxy.url,
            "HTTPS_PROXY": lab.proxy.url,
        }

    def run(self, *arguments: str) -> dict[str, float]:
        program = [binaries.pinned("terraform"), f"-chdir={self._folder}"]
        flags = ["-input=false", "-no-color", f"-parallelism={THREADS}"]
        return commands.run(
            self._lab.scope, [*program, *arguments, *flags], self._environment
        ).figures
