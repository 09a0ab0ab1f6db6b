"""The storage class of the objects whose upload names none."""

from typing import Any

from setpoint.crds.base import Json
from setpoint.providers.aws.s3.setting import NOT_OFFERED, BucketSetting

_KEY = "DefaultStorageClass"


class DefaultStorageClass(BucketSetting):
    name = "defaultStorageClass"
    default = "STANDARD"
    exposes = ()
    actions = ("s3:GetBucketDefaultStorageClass", "s3:PutBucketDefaultStorageClass")
    get, put = "GetBucketDefaultStorageClass", "PutBucketDefaultStorageClass"
    parameter = answer = "DefaultStorageClassConfiguration"
    absent = NOT_OFFERED
    key_proving_support = _KEY

    def encode(self, value: Any) -> Json:
        return {_KEY: value}

    def decode(self, document: Json) -> Any:
        return document.get(_KEY, self.default)
