import yaml

from tests.fixtures.tools import DEPLOY, output_of

PROMETHEUS = DEPLOY / "prometheus"


def test_prometheus_accepts_its_configuration_and_rules():
    assert "rules found" in output_of("promtool", "check", "config", PROMETHEUS / "prometheus.yml")


def test_alerts_fire_when_they_should_and_not_before():
    assert "SUCCESS" in output_of("promtool", "test", "rules", PROMETHEUS / "rules.test.yml")


def test_every_alert_is_tested_both_silent_and_firing():
    groups = yaml.safe_load((PROMETHEUS / "rules.yml").read_text())["groups"]
    alerts = {rule["alert"] for group in groups for rule in group["rules"] if "alert" in rule}
    tests = yaml.safe_load((PROMETHEUS / "rules.test.yml").read_text())["tests"]
    cases = {(c["alertname"], "exp_alerts" in c) for test in tests for c in test["alert_rule_test"]}
    assert cases == {(alert, firing) for alert in alerts for firing in (False, True)}
