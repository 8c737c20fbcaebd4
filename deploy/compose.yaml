# Put BENCHYARD_TOKEN and POSTGRES_PASSWORD in deploy/.env, then in this folder:
#   docker compose --project-name benchyard up --build --detach

x-node: &node
  image: benchyard
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  restart: unless-stopped
  stop_grace_period: 60s
  shm_size: 256m
  cap_drop: [ALL]
  cap_add: [KILL, SETGID, SETUID]
  logging: &logging
    driver: local
    options: {max-size: 20m, max-file: "5"}

x-token: &token
  BENCHYARD_TOKEN: ${BENCHYARD_TOKEN:?put a long random BENCHYARD_TOKEN in deploy/.env}

# Each container has a /sys of its own. With the host's, workers see each other's locks on cores.
x-cores: &cores /sys/devices/system/cpu:/sys/devices/system/cpu:ro

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    logging: *logging
    environment:
      POSTGRES_USER: benchyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a long random POSTGRES_PASSWORD in deploy/.env}
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=benchyard]
      interval: 5s
    networks: [database]
    volumes: ["postgres:/var/lib/postgresql/data"]

  service:
    <<: *node
    command: [benchyard, serve, --host, 0.0.0.0]
    environment:
      <<: *token
      BENCHYARD_DB: postgresql://benchyard@postgres/benchyard
      PGPASSWORD: ${POSTGRES_PASSWORD}
      BENCHYARD_NODE_ADDRESS: service
      BENCHYARD_DEVICES: none
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as x; x.urlopen('http://127.0.0.1:8642/readyz')"]
      interval: 30s
      start_period: 60s
    networks: [default, database]
    ports: ["127.0.0.1:8642:8642"]
    volumes: ["service:/var/lib/benchyard/data"]

  worker:
    <<: *node
    command: [benchyard, worker, --join, "http://service:8642"]
    environment:
      <<: *token
      BENCHYARD_NODE_NAME: worker
      BENCHYARD_DEVICES: cpu,dsp
    volumes: ["worker:/var/lib/benchyard/data", "worker-builds:/var/lib/benchmarks", *cores]

  gpu-worker:
    <<: *node
    profiles: [gpu]
    command: [benchyard, worker, --join, "http://service:8642"]
    environment:
      <<: *token
      BENCHYARD_NODE_NAME: gpu-worker
      BENCHYARD_DEVICES: gpu
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu, compute, utility]}]
    volumes: ["gpu-worker:/var/lib/benchyard/data", "gpu-worker-builds:/var/lib/benchmarks", *cores]

networks:
  # Benchmarks cannot reach it.
  database: {internal: true}

volumes:
  postgres:
  service:
  worker:
  worker-builds:
  gpu-worker:
  gpu-worker-builds:
