"""`make test-kills`. KILLS and SEED in the environment choose how many kills each pair gets, and when."""

import os

import pytest

from killing import SUBJECTS, campaign

KILLS, SEED = int(os.environ.get("KILLS", 30)), os.environ.get("SEED", "1")


@pytest.mark.parametrize("subject", SUBJECTS)
def test_local(tmp_path, subject):
    campaign(SUBJECTS[subject](tmp_path, "local"), KILLS, f"{SEED} {subject} local")


@pytest.mark.parametrize("subject", SUBJECTS)
def test_spark(tmp_path, subject, java):
    victims = ("group", "snakemake", "writer", "jvm")
    campaign(SUBJECTS[subject](tmp_path, "spark"), KILLS, f"{SEED} {subject} spark", victims)
