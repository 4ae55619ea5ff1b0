"""One module per command: it parses, calls the library and prints.

Commands import what is slow to load inside their bodies, so that `--help` stays quick.
"""
