"""Publishes a resource's ARN in an annotation on an object that Setpoint does not own.

A value that Setpoint did not set is never changed.
"""

from collections.abc import Mapping

from setpoint.controller.engine.passes.pass_ import Pass
from setpoint.controller.engine.state.context import Context
from setpoint.controller.engine.state.outcome import Outcome, Unwatched, step_status
from setpoint.controller.kube.errors import KubeError
from setpoint.controller.kube.keys import ObjectKey
from setpoint.crds.base import Json
from setpoint.crds.status import Reconciling, Stalled
from setpoint.providers.derived import Annotation
from setpoint.providers.errors import Permanent, ProviderError, Transient

ANNOTATION = "annotation"
"""The step's name."""


async def update_annotation(p: Pass, wanted: Annotation | None, outcome: Outcome) -> bool:
    """Sets the wanted annotation, removes our earlier ones, and adds that step to the outcome.

    Returns whether the wanted one had to be written.
    """
    draft, problem, written = p.draft, None, False
    keep = {str(wanted): draft.ownership.arn} if wanted else {}
    try:
        await remove_annotations(p, keep)
        if wanted and draft.ownership.arn:
            annotator = Annotator(p.context, p.obj.key.namespace, wanted)
            await annotator.check(draft.ownership.arn)
            draft.ownership = draft.ownership._replace(annotated=keep)
            await p.write_ahead(Reconciling.UPDATING, "Publishing the resource's ARN.")
            written = await annotator.put(draft.ownership.arn)
    except ProviderError as error:
        outcome.add_problem(problem := error)
    if wanted or problem:
        outcome.steps = [*(outcome.steps or ()), step_status(ANNOTATION, problem)]
    return written


async def remove_annotations(p: Pass, keep: Mapping[str, str]) -> None:
    """Removes the annotations that status records, apart from those to `keep`."""
    annotated, namespace = p.draft.ownership.annotated, p.obj.subject.key.namespace
    for text, arn in sorted(annotated.items() - keep.items()):
        await Annotator(p.context, namespace, Annotation.parse(text)).remove(arn)
    p.draft.ownership = p.draft.ownership._replace(annotated=dict(annotated.items() & keep.items()))


class Annotator:
    """Reads and writes one annotation. Each method may raise a ProviderError."""

    def __init__(self, context: Context, namespace: str, annotation: Annotation) -> None:
        self._context, self._name = context, annotation.key
        self._key = ObjectKey(annotation.kind, namespace, annotation.name)
        self._metadata: Json | None = None

    async def check(self, arn: str) -> None:
        """Reads the object, and raises unless it may be given this value."""
        value = await self._read()
        if self._metadata is None:
            message = f"{self._key} does not exist. Create it, or correct its name in the spec."
            raise Unwatched(message, Reconciling.WAITING_FOR_REFERENCE)
        if value and value != arn:
            raise Permanent(
                Stalled.ALREADY_EXISTS,
                f"{self._key} already has {self._name}, with {value}. Remove that annotation, "
                f"or name another {self._key.kind}.",
            )

    async def put(self, arn: str | None) -> bool:
        """Returns whether it wrote. It follows a read, and fails if the object has changed."""
        if self._metadata is None or self._value() == arn:
            return False
        self._context.check_leading()
        version = self._metadata["resourceVersion"]
        patch = {"metadata": {"resourceVersion": version, "annotations": {self._name: arn}}}
        try:
            await self._context.cluster.patch(self._key, patch)
        except KubeError as error:
            raise self._explained(error) from None
        return True

    async def remove(self, arn: str) -> None:
        if await self._read() == arn:
            await self.put(None)

    def _value(self) -> str | None:
        return ((self._metadata or {}).get("annotations") or {}).get(self._name)

    async def _read(self) -> str | None:
        try:
            self._metadata = await self._context.cluster.get_metadata(self._key)
        except KubeError as error:
            raise self._explained(error) from None
        return self._value()

    def _explained(self, error: KubeError) -> ProviderError:
        key = self._key
        if error.status != 403:
            return Transient(f"{key} cannot be annotated: {error}.")
        cure = f"Set the chart's rbac.annotate{key.kind}s, or allow it to get and patch them."
        return Permanent(Stalled.ACCESS_DENIED, f"The controller may not annotate {key}. {cure}")
