"""AWS: credentials, clients, limits and error codes, and a provider for each kind.

May import `crds`, the rest of `providers`, and botocore.
"""
