# From the repository's root: docker build --file deploy/Dockerfile --tag benchyard .
FROM python:3.14-slim-bookworm

RUN apt-get update \
 && apt-get install --yes --no-install-recommends \
      cmake g++ git git-lfs libcap2-bin lld-19 make ocl-icd-libopencl1 openssh-client qemu-user \
 && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --constraint /src/requirements.lock '/src[triton]'

# Without that last file in its HOME, a Ray head asks cloud metadata addresses where it runs.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/benchyard --no-create-home benchyard \
 && useradd --uid 10002 --user-group --home-dir /var/lib/benchmarks --no-create-home benchmarks \
 && install -d -o benchyard -g benchyard -m 700 /var/lib/benchyard /var/lib/benchyard/data \
 && install -d -o benchmarks -g benchyard -m 750 /var/lib/benchmarks \
 && echo '{}' > /var/lib/benchyard/ray_bootstrap_config.yaml

# An engine gives a user who is not root no capabilities. This copy does, and only ours may run it.
RUN install -g benchyard -m 750 /usr/bin/setpriv /usr/local/bin/benchyard-setpriv \
 && setcap cap_kill,cap_setgid,cap_setuid=p /usr/local/bin/benchyard-setpriv
COPY --chmod=755 deploy/entrypoint /usr/local/bin/benchyard-entrypoint

ENV HOME=/var/lib/benchyard \
    BENCHYARD_DATA=/var/lib/benchyard/data \
    BENCHYARD_BENCHMARK_USER=benchmarks \
    BENCHYARD_LOG_FORMAT=json \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL="" \
    RAY_AUTH_MODE=token \
    RAY_kill_child_processes_on_worker_exit=false \
    RAY_memory_monitor_refresh_ms=0 \
    RAY_worker_niceness=0
USER 10001:10001
WORKDIR /var/lib/benchyard
EXPOSE 8642
ENTRYPOINT ["benchyard-entrypoint"]
CMD ["benchyard", "serve", "--host", "0.0.0.0"]
