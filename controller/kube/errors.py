"""What can go wrong with the API server."""

APPLY_CRDS = "`setpoint crds | kubectl apply --server-side --force-conflicts -f -`"


class KubeError(Exception):
    """A request failed. `status` is the HTTP status, or 0 if there was no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def with_cure(self, server: str) -> str:
        """Returns what to tell a person whose command or controller cannot use this server."""
        match self.status:
            case 404:
                return f"Setpoint's CRDs are not installed. Run {APPLY_CRDS}."
            case 403:
                cure = "Grant the rules in the Helm chart's roles."
                return f"Kubernetes denies access: {self}. {cure}"
            case 401:
                cure = "Log in again, or pass another --kubeconfig."
                return f"The cluster refuses the credentials. {cure}"
            case 429:
                return f"The cluster at {server} is too busy: {self}. Try again later."
        return (
            f"The cluster at {server} does not work: {self}. "
            "Check that it is running, or pass another --kubeconfig."
        )


class Silence(KubeError):
    """The API server neither answered nor refused in time."""


class NoCluster(Exception):
    """There is no usable configuration. The message has the cure."""


class Unusable(Exception):
    """The chosen context is faulty. The message is a clause that quotes no credential."""
