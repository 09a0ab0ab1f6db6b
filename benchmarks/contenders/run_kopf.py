"""Runs kopf's command line without the optional library that only Setpoint installs."""

import sys

if __name__ == "__main__":
    # kopf imports this if it is installed, and would be charged 37 MiB for Setpoint's dependency.
    sys.modules["kubernetes_asyncio"] = None
    from kopf.cli import main

    main()
