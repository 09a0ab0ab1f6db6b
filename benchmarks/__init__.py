"""Measures Setpoint beside other ways to make the same resources: `python -m benchmarks`.

Each part is a module with a `measure`, which returns figures, and a function of the same name in
`report`, which makes tables of them. A contender is Setpoint or a tool that it is compared with.
Everything runs on loopback, on the servers of `lab`. This package may import the product and the
tests' harness.
"""
