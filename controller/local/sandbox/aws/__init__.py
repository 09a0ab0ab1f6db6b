"""A local AWS: moto, behind rules that add what real AWS does and moto does not.

moto holds the resources, and `stores` the messages and objects in them. `routing` turns a request
into a `Call`, `pipeline` takes that through `enforcement` and `rules`, and `backend` is the only
package that imports moto. It all runs as a process of its own (see `__main__`), and
docs/reference/sandbox-rules.md lists the rules.

Rules and verdicts do not import Setpoint's own logic, so they do not share the product's bugs. The
two exceptions are SNS's filter language, and the verbs from which a denial names its cure.
"""
