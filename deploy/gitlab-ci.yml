# Add to .gitlab-ci.yml. It fails a merge request that is slower or wrong.
# Every job sees the project's unprotected CI/CD variables, so mark each secret as protected.
benchmarks:
  image: python:3.14
  timeout: 30 minutes
  interruptible: true
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # CHANGE THIS to the git URL of your copy of Benchyard, at a tag or commit, with no token in it.
    # Benchyard is not on PyPI: a package of that name there is someone else's.
    INSTALL_BENCHYARD_FROM: git+https://git.example.com/benchyard.git@COMMIT
    # The merge base needs the whole history.
    GIT_DEPTH: "0"
  before_script:
    - python -m pip install "$INSTALL_BENCHYARD_FROM"
    # GitLab gives every job a token, valid until the job ends. This drops the copies in plain
    # view, but cannot hide it from hostile code: run merge requests from forks in the fork.
    - git remote set-url origin "$CI_PROJECT_URL.git"
    - unset CI_JOB_TOKEN CI_REPOSITORY_URL CI_REGISTRY_PASSWORD CI_DEPENDENCY_PROXY_PASSWORD
  script:
    # `benchmarks` is your folder, Python file or job file.
    - benchyard compare "$CI_MERGE_REQUEST_DIFF_BASE_SHA...HEAD" benchmarks --isolated --junit benchmarks.xml --markdown benchmarks.md
  artifacts:
    when: always
    expose_as: Benchmarks
    paths: [benchmarks.md]
    reports:
      junit: benchmarks.xml
