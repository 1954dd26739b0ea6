"""Print pip constraints that hold each dependency to the lowest version that pyproject.toml admits."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for_users = [requirement for name in extras.keys() - {"test", "lint", "bench"} for requirement in extras[name]]
for requirement in [*project["dependencies"], *for_users]:
    bound = re.match(r"([\w-]+)>=([\d.]+)", requirement)
    if not bound:
        raise SystemExit(f"{requirement} has no lower bound")
    print(f"{bound[1]}=={bound[2]}")
