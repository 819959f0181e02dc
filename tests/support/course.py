"""A teacher's own three-page site, which adds nothing but the plugin's line."""

from zipfile import ZipFile

from mkdocs.commands.build import build
from mkdocs.config import load_config

CONFIG = """\
site_name: Course notes
site_url: {url}
use_directory_urls: {directory_urls}
theme: {{name: material, font: false, features: [navigation.instant]}}
validation: {{anchors: warn}}
markdown_extensions: [admonition]
plugins:
  - search
  - bandits
"""

PAGES = {
    "index.md": "# Welcome\n\nRegret is $\\sum_a \\Delta_a N_a$.\n",
    "week-1.md": """\
# Week one

```bandit
arms = [0.6, 0.4]
policies = ["greedy", "ucb1"]
rounds = 200
runs = 20
```

!!! note

    ```bandit
    arms = [0.2, 0.3, 0.7]
    policies = ["thompson"]
    rounds = 100
    runs = 10
    ```
""",
    "later/week 2 é.md": """\
# Week two

Optimism pays, as [the figure](#optimism) shows.

```bandit
id = "optimism"
arms = [0.5, 0.45]
policies = ["ucb1:c=0.5"]
rounds = 100
runs = 10
```
""",
}


def write_course(directory, url="http://127.0.0.1/", directory_urls=True, pages=PAGES):
    (directory / "mkdocs.yml").write_text(CONFIG.format(url=url, directory_urls=directory_urls))
    for name, text in pages.items():
        (directory / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / "docs" / name).write_text(text, encoding="utf-8")


def build_course(directory, **overrides):
    """Build the course into directory/site, in strict mode."""
    build(load_config(str(directory / "mkdocs.yml"), strict=True, **overrides))
    return directory / "site"


AUTHOR_FILES = {
    "curious.py": """\
from dataclasses import dataclass
import bandits
import course_models

@dataclass(frozen=True)
class Curious(bandits.IndexPolicy):
    title = "Curious"
    c: float = bandits.parameter(1.0, minimum=0, maximum=4, help="Weight on the bonus")

    def score(self, mean, pulls, t):
        return mean + self.c * course_models.compute_bonus(pulls)
""",
    "seasons.py": """\
import bandits

class Seasons(bandits.Environment):
    arms = 2
    period: int = bandits.parameter(100, minimum=2, maximum=1000)

    def compute_means(self, state):
        return [0.7, 0.4] if state.t % self.period < self.period / 2 else [0.3, 0.4]
""",
}
AUTHOR_PAGE = """\
# Our own code

```bandit
arms = "seasons.py:period=50"
policies = ["curious.py:c=2", "ucb1"]
rounds = 200
runs = 10
```
"""
WHEEL_FILES = {
    "course_models/__init__.py": "def compute_bonus(pulls):\n    return 1 / pulls\n",
    "course_models-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: course-models\nVersion: 1.0\n",
    "course_models-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "course_models-1.0.dist-info/RECORD": "",
}


def write_author_code(directory):
    """Writes a rule that imports a wheel, and an environment. Returns the `plugins` setting for them."""
    wheel_name = "course_models-1.0-py3-none-any.whl"
    with ZipFile(directory / wheel_name, "w") as wheel:
        for name, text in WHEEL_FILES.items():
            wheel.writestr(name, text)
    for name, source in AUTHOR_FILES.items():
        (directory / name).write_text(source)
    return ["search", {"bandits": {"code": list(AUTHOR_FILES), "wheels": [wheel_name]}}]
