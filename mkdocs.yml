site_name: Exploration vs Exploitation
site_description: Understand multi-armed bandits, and try them on your own problem.
site_url: !ENV [SITE_URL, "http://127.0.0.1:8000/"]

nav:
  - Learn:
      - The idea: index.md
      - Play it yourself: play.md
      - The traps, live: traps.md
      - How regret grows: growth.md
      - Beliefs: beliefs.md
      - Finding the winner: winner.md
      - When a test lies: false-winners.md
      - Context: context.md
      - An adversary: adversary.md
  - Experiment:
      - The lab: lab.md
      - Write your own rule: own-rule.md
      - The ten-armed testbed: testbed.md
  - Decide:
      - "Bandit or A/B test?": planner.md
      - Read your test: analyse.md
      - Replay your log: replay.md
  - Guides:
      - The library: guide/library.md
      - The command line: guide/command-line.md
      - Run a rule live: guide/agent.md
      - Learn who gets which arm: guide/learn.md
      - Experiments: guide/experiments.md
      - Reading a test: guide/analyse.md
      - Log files and replay: guide/logs.md
      - Figures in your own notes: guide/plugin.md
  - Reference:
      - Policies: reference/policies.md
      - Experiments and results: reference/library.md
      - Growth: reference/growth.md
      - Logs, analysis and replay: reference/logs.md
      - The agent and learning: reference/agent.md
      - The A/B planner: reference/planner.md
      - The policy interface: reference/own-rules.md
  - The project:
      - Speed: performance.md
      - How it is built: architecture.md

theme:
  name: material
  custom_dir: site_assets/overrides
  font: false # Web fonts would come from a third party.
  icon:
    logo: material/slot-machine
  features:
    - content.code.copy
    - navigation.footer
    - navigation.instant
    - navigation.sections
    - search.highlight
    - toc.follow
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: indigo
      accent: indigo
      toggle: { icon: material/weather-night, name: Switch to dark mode }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: indigo
      accent: indigo
      toggle: { icon: material/weather-sunny, name: Switch to light mode }

extra_css:
  - stylesheets/site.css

plugins:
  - search
  - mkdocstrings:
      enable_inventory: false
      handlers:
        python:
          options:
            docstring_section_style: list
            filters: ["!^_"]
            line_length: 1000 # A longer signature would start a formatter, which is slow.
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
  - bandits

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - footnotes
  - md_in_html
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
  - toc: { permalink: true }
