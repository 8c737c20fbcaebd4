# Copy to .github/workflows/benchmarks.yml. It fails a pull request that is slower or wrong.
name: Benchmarks

# Not pull_request_target, which would run the pull request's code with the repository's secrets.
on: pull_request

permissions:
  contents: read

concurrency:
  group: benchmarks-${{ github.ref }}
  cancel-in-progress: true

env:
  # CHANGE THIS to the git URL of your copy of Benchyard, at a tag or commit, with no token in it.
  # Benchyard is not on PyPI: a package of that name there is someone else's.
  INSTALL_BENCHYARD_FROM: git+https://git.example.com/benchyard.git@COMMIT

jobs:
  compare:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          # The merge base needs the whole history.
          fetch-depth: 0
          # Otherwise the token stays on disk, where the benchmarks could read it.
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - name: Install Benchyard
        run: python -m pip install "$INSTALL_BENCHYARD_FROM"
      - name: Compare
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          HEAD: ${{ github.event.pull_request.head.sha }}
        # `benchmarks` is your folder, Python file or job file.
        run: benchyard compare "$BASE...$HEAD" benchmarks --isolated --markdown "$GITHUB_STEP_SUMMARY"
