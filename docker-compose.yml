# Hookline with each role in its own container, on one Kafka broker and one Postgres.
#
#   printf 'HOOKLINE_ADMIN_KEY=%s\nHOOKLINE_ENCRYPTION_KEY=%s\n' $(openssl rand -hex 32) $(openssl rand -hex 32) >> .env
#   docker compose up --build --wait
#
# Keep .env: stored secrets can't be read without the encryption key.
name: hookline

x-role: &role
  build: .
  init: true
  restart: unless-stopped
  # An attempt in flight may take HOOKLINE_TIMEOUT (30 s), and storing and committing up to 10 s more.
  stop_grace_period: 50s
  depends_on:
    kafka: { condition: service_healthy }
    postgres: { condition: service_healthy }
  # The health check, on /health/ready, is in the Dockerfile.
  environment:
    KAFKA_BROKERS: kafka:19092
    DATABASE_URL: postgres://hookline:${POSTGRES_PASSWORD:-hookline}@postgres:5432/hookline?sslmode=disable
    # Each of these is passed on if set. A role refuses to start without the two keys; to require them
    # here would also stop `docker compose up kafka postgres`.
    HOOKLINE_ADMIN_KEY:
    HOOKLINE_ENCRYPTION_KEY:
    HOOKLINE_ALLOW_HTTP:
    HOOKLINE_ALLOW_NETWORKS:
    HOOKLINE_API_VERSION:
    HOOKLINE_AUDIT_RETENTION:
    HOOKLINE_AUTO_MIGRATE:
    HOOKLINE_AWS_ENDPOINT:
    HOOKLINE_AWS_PRINCIPAL:
    HOOKLINE_BREAKER_AFTER:
    HOOKLINE_CA_FILE:
    HOOKLINE_CLIENT_CERT_FILE:
    HOOKLINE_CLIENT_KEY_FILE:
    HOOKLINE_CONFIG:
    HOOKLINE_DEAD_LETTER_PAYLOADS:
    HOOKLINE_DEAD_RETENTION:
    HOOKLINE_DEFAULT_TENANT:
    HOOKLINE_DESTINATIONS:
    HOOKLINE_DISABLE_AFTER:
    HOOKLINE_DNS_SERVERS:
    HOOKLINE_DRAIN_DELAY:
    HOOKLINE_EGRESS_ADDRESSES:
    HOOKLINE_EMAIL_FROM:
    HOOKLINE_ENDPOINT_LIMIT:
    HOOKLINE_NOTICE_WINDOW:
    HOOKLINE_OIDC_CLIENT_ID:
    HOOKLINE_OIDC_CLIENT_SECRET:
    HOOKLINE_OIDC_GROUPS_CLAIM:
    HOOKLINE_OIDC_ISSUER:
    HOOKLINE_OIDC_ROLES:
    HOOKLINE_OIDC_SCOPES:
    HOOKLINE_OLD_ENCRYPTION_KEY:
    HOOKLINE_PORTAL_COLOR:
    HOOKLINE_PORTAL_LOGO:
    HOOKLINE_PORTAL_NAME:
    HOOKLINE_PORTAL_ORIGINS:
    HOOKLINE_PREFIX:
    HOOKLINE_PROBE_INTERVAL:
    HOOKLINE_PROXY_URL:
    HOOKLINE_PUBLIC_URL:
    HOOKLINE_RETENTION:
    HOOKLINE_RETRY_JITTER:
    HOOKLINE_RETRY_MAX_STEPS:
    HOOKLINE_RETRY_MAX_TOTAL:
    HOOKLINE_RETRY_MIN_STEP:
    HOOKLINE_RETRY_SCHEDULE:
    HOOKLINE_SCHEMA_REGISTRY_URL:
    HOOKLINE_SIGN_IN_LIFETIME:
    HOOKLINE_SMTP_URL:
    HOOKLINE_SOURCE_TOPICS:
    HOOKLINE_SWEEP_INTERVAL:
    HOOKLINE_TENANT_RATE_LIMIT:
    HOOKLINE_TIMEOUT:
    HOOKLINE_TOPIC_BUDGET:
    HOOKLINE_TRUST_PROXY:
    HOOKLINE_USER_AGENT:
    HOOKLINE_VERIFY_URLS:
    KAFKA_OAUTH_AUDIENCE:
    KAFKA_OAUTH_CLIENT_ID:
    KAFKA_OAUTH_CLIENT_SECRET:
    KAFKA_OAUTH_EXTENSIONS:
    KAFKA_OAUTH_MODULE:
    KAFKA_OAUTH_SCOPE:
    KAFKA_OAUTH_TOKEN_URL:
    KAFKA_SASL_MECHANISM:
    KAFKA_SASL_PASSWORD:
    KAFKA_SASL_USERNAME:
    KAFKA_SECURITY_PROTOCOL:
    KAFKA_SSL_CA:
    KAFKA_SSL_CERT:
    KAFKA_SSL_KEY:
    KAFKA_SSL_KEY_PASSWORD:
    KAFKA_SSL_VERIFY:
    LOG_LEVEL:
    OTEL_EXPORTER_OTLP_ENDPOINT:
    OTEL_EXPORTER_OTLP_HEADERS:
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT:
    OTEL_SERVICE_NAME:
    OTEL_TRACES_SAMPLER:
    OTEL_TRACES_SAMPLER_ARG:

services:
  api:
    <<: *role
    command: [serve, --roles, api]
    ports: ['127.0.0.1:${PORT:-3000}:3000']

  ingest:
    <<: *role
    command: [serve, --roles, ingest]

  delivery:
    <<: *role
    command: [serve, --roles, delivery]

  retry:
    <<: *role
    command: [serve, --roles, retry]

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ['127.0.0.1:${KAFKA_PORT:-9092}:9092']
    volumes: ['kafka:/var/lib/kafka/data']
    # Setting any property makes the image drop its default file, so all that a node needs is here.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:${KAFKA_PORT:-9092}
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 3
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 3
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
      # Room for an event of 1 MiB with its key and headers.
      KAFKA_MESSAGE_MAX_BYTES: 2097152
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, 'kafka:19092']
      # Each check starts a JVM.
      interval: 15s
      timeout: 15s
      start_period: 60s
      retries: 4

  postgres:
    image: postgres:17
    restart: unless-stopped
    stop_grace_period: 30s
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    shm_size: 256m
    ports: ['127.0.0.1:${POSTGRES_PORT:-5432}:5432']
    volumes: ['postgres:/var/lib/postgresql/data']
    environment:
      POSTGRES_USER: hookline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-hookline}
    healthcheck:
      # Over TCP, because the image's first-run server answers on the Unix socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hookline]
      interval: 2s
      timeout: 5s
      start_period: 30s
      retries: 5

volumes:
  kafka:
  postgres:
