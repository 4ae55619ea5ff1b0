pytest_plugins = [
    "tests.fixtures.commands",
    "tests.fixtures.models",
    "tests.fixtures.page",
    "tests.fixtures.server",
    "tests.fixtures.translation",
]
