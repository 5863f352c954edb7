# A team's callgauge. docs/deployment.md says what to set in .env and deploy/.
name: callgauge

x-callgauge: &callgauge
  build: {context: ., target: callgauge}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-database: &database
  CALLGAUGE_DATABASE_URL: postgresql://callgauge@postgres/callgauge
  PGPASSWORD: &password ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}

# Those with no value are passed on only if they are set.
x-store: &store
  CALLGAUGE_STORE_URL: ${CALLGAUGE_STORE_URL:-/data/store}
  AWS_ACCESS_KEY_ID:
  AWS_SECRET_ACCESS_KEY:
  AWS_ENDPOINT_URL:
  AWS_DEFAULT_REGION:

x-health: &health
  interval: 15s
  timeout: 5s
  start_period: 90s
  start_interval: 2s

x-dask-health: &dask-health
  <<: *health
  test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]

services:
  postgres:
    image: postgres:15
    user: postgres
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: callgauge
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, callgauge]

  migrate:
    <<: *callgauge
    command: [callgauge, migrate]
    restart: "no"
    environment: *database
    networks: [database]
    depends_on:
      postgres: {condition: service_healthy}

  certificates:
    <<: *callgauge
    command: [sh, -c, "test -e /certificates/client.pem || callgauge certificates /certificates"]
    restart: "no"
    volumes: ["certificates:/certificates"]
    network_mode: none

  scheduler:
    <<: *callgauge
    command: [callgauge, scheduler, --host, 0.0.0.0, --health-port, "8787"]
    environment:
      CALLGAUGE_CERTIFICATE: /certificates/scheduler.pem
    volumes: ["certificates:/certificates:ro"]
    networks: [control, work]
    healthcheck: *dask-health
    depends_on:
      certificates: {condition: service_completed_successfully}

  # Workers open strangers' media, so they share no network with the database or the dashboard.
  worker:
    <<: *callgauge
    command: [callgauge, worker, scheduler, --workers, "1", --health-port, "8787"]
    deploy:
      replicas: ${CALLGAUGE_WORKERS:-2}
    environment:
      <<: *store
      CALLGAUGE_CERTIFICATE: /certificates/worker.pem
      CALLGAUGE_DECODER_TIMEOUT:
    volumes: ["certificates:/certificates:ro", "store:/data/store", "models:/data/models"]
    networks: [work]
    healthcheck: *dask-health
    depends_on:
      scheduler: {condition: service_healthy}

  dashboard:
    <<: *callgauge
    command:
      - callgauge
      - dashboard
      - --host=0.0.0.0
      - --port=8501
      - --behind-proxy
      - --public-host=${CALLGAUGE_PUBLIC_HOST:-localhost}
    environment:
      <<: [*database, *store]
      CALLGAUGE_SCHEDULER: scheduler
      CALLGAUGE_CERTIFICATE: /certificates/client.pem
      CALLGAUGE_DECODER_TIMEOUT:
    volumes: ["certificates:/certificates:ro", "store:/data/store", "models:/data/models", "home:/data/home"]
    networks: [front, database, control]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/_stcore/health')"]
    depends_on:
      migrate: {condition: service_completed_successfully}
      scheduler: {condition: service_healthy}

  # Strangers reach it, so it has no certificate for the cluster, and only reads the store.
  collect:
    <<: *callgauge
    command: [callgauge, collect, --host=0.0.0.0, --port=8601, --behind-proxy]
    environment:
      <<: [*database, *store]
      CALLGAUGE_PUBLIC_URL: ${CALLGAUGE_PUBLIC_URL:-https://localhost:8443}
    volumes: ["store:/data/store:ro", "home:/data/home"]
    networks: [crowd, database]
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8601/health')"]
    depends_on:
      migrate: {condition: service_completed_successfully}

  proxy:
    build: {context: ., target: proxy}
    restart: unless-stopped
    environment:
      CALLGAUGE_PUBLIC_HOST: ${CALLGAUGE_PUBLIC_HOST:-localhost}
      CALLGAUGE_TLS: ${CALLGAUGE_TLS:-internal}
    ports: ["${CALLGAUGE_PUBLISH:-127.0.0.1:8443}:8443"]
    secrets: [users, roles]
    volumes: ["proxy:/data"]
    networks: [front, crowd]
    healthcheck:
      <<: *health
      test: [CMD, nc, -z, 127.0.0.1, "8443"]
    depends_on:
      dashboard: {condition: service_healthy}
      collect: {condition: service_healthy}

secrets:
  users: {file: deploy/users}
  roles: {file: deploy/roles}

networks:
  front:
  crowd:
  work:
  control: {internal: true}
  database: {internal: true}

volumes:
  certificates:
  database:
  home:
  models:
  proxy:
  store:
