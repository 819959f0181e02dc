# The hooks use the locked tools that `make lint` installs, so they agree with CI.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format --force-exclude
        language: system
        types: [python]
      - id: biome
        name: biome check
        entry: sh -c 'cd site_assets && npx --no biome check --write'
        language: system
        files: ^site_assets/
        pass_filenames: false
