# benchyard schedule apply examples/schedules/nightly.yaml
name: built-ins
cron: "@nightly"
timezone: UTC
budget_seconds: 14400 # Over by 06:00. What did not run goes first the next night.
job: ../all.yaml
