"""The command line, the Python client and the Triton launcher."""
