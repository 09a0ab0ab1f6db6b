"""A judge with no other objects around it."""

from setpoint.providers.aws.registry import PROVIDERS
from setpoint.providers.policy.judgement import Judge
from tests.engine.rules.policies import OWN


class Alone:
    def referred_to(self, reference):
        return None

    def objects_for(self, resource):
        return ()


def judge(kind, **rules):
    return Judge("prod", {}, rules, PROVIDERS[kind], "shop", OWN, "us-east-1", Alone())
