"""How to list and run the cases of other tools' suites. A module here is a job's `format`."""
