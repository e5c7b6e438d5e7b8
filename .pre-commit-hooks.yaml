- id: gate-check
  name: gate-check
  description: Refuse a commit unless every gate is met for the staged content.
  entry: gate-check hook pre-commit
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit]
