pytest_plugins = ["tests.fixtures.commands"]
