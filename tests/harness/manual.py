"""Reads the examples out of the manual."""

import re

from harness.schemas import ROOT


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
