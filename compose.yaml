# Two nodes with Postgres, Valkey and Meilisearch. docs/hosting.md says how to make the secrets in .env.
name: contextgraph

x-node: &node
  build: .
  environment:
    CG_ADMIN_KEY: ${CG_ADMIN_KEY:?put it in .env}
    CG_SECRET_KEY: ${CG_SECRET_KEY:?put it in .env}
    # Without TLS, since these three are reached only over this file's own network.
    CG_DATABASE_URL: postgres://contextgraph:${POSTGRES_PASSWORD:?put it in .env}@postgres/contextgraph?sslmode=disable
    CG_REDIS_URL: redis://:${VALKEY_PASSWORD:?put it in .env}@valkey:6379
    CG_MEILI_URL: http://meilisearch:7700
    CG_MEILI_KEY: ${MEILI_MASTER_KEY:?put it in .env}
  volumes:
    - models:/var/cache/contextgraph
  depends_on:
    postgres:
      condition: service_healthy
    valkey:
      condition: service_started
    meilisearch:
      condition: service_started
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped
  # Five seconds of notice, ten for open requests and fifteen for waiting writes.
  stop_grace_period: 35s

services:
  # On loopback only, since they speak plain HTTP here. Put a TLS proxy or load balancer in front.
  node-1:
    <<: *node
    ports: ["127.0.0.1:8420:8420"]
  node-2:
    <<: *node
    ports: ["127.0.0.1:8421:8420"]

  postgres:
    image: postgres:17
    # Terse errors, because their details quote rows.
    command: [postgres, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: contextgraph
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, contextgraph]
      interval: 2s
      retries: 30
    restart: unless-stopped

  valkey:
    image: valkey/valkey:8
    # It holds nothing that lasts, so nothing is written to disk.
    command: [valkey-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, volatile-lru, --requirepass, "${VALKEY_PASSWORD:?put it in .env}"]
    restart: unless-stopped

  meilisearch:
    image: getmeili/meilisearch:v1.50.0
    environment:
      MEILI_ENV: production
      MEILI_MASTER_KEY: ${MEILI_MASTER_KEY:?put it in .env}
      MEILI_NO_ANALYTICS: "true"
    volumes:
      # Meilisearch refuses the data of any other version. Rename the volume with the tag, and the index is built anew.
      - meilisearch-1.50.0:/meili_data
    restart: unless-stopped

volumes:
  models:
  postgres:
  meilisearch-1.50.0:
