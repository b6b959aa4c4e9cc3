# Toolcrib on PostgreSQL. docs/install.md says how to make the .env file that this reads.
name: toolcrib

services:
  toolcrib:
    build: ..
    ports: ["127.0.0.1:8080:8080"]
    environment:
      TOOLCRIB_DATABASE: postgres://toolcrib@postgres/toolcrib?sslmode=disable
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
      TOOLCRIB_MASTER_KEY: ${TOOLCRIB_MASTER_KEY:?set it in deploy/.env}
      TOOLCRIB_PUBLIC_URL: ${TOOLCRIB_PUBLIC_URL:-http://127.0.0.1:8080}
    depends_on:
      postgres: {condition: service_healthy}
    # Work under way gets 25 seconds to end.
    stop_grace_period: 35s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: toolcrib
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, as the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=toolcrib]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  postgres:
