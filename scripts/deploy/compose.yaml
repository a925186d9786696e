# Reads its secrets from .env in this folder. docs/containers.md says how to make that file.
# PostgreSQL takes its password only when its volume is new, so keep the file with the volume.
name: loanmark
services:
  loanmark:
    build: ../..
    # Versions are readable by their owner alone, so run as that owner.
    user: "${MODELS_OWNER:?Set it to the output of id -u}"
    environment:
      LOANMARK_API_KEY: "${LOANMARK_API_KEY:?Set a key, such as the output of openssl rand -hex 32}"
      LOANMARK_DATABASE_URL: postgresql://loanmark@postgres/loanmark
      PGPASSWORD: "${POSTGRES_PASSWORD:?Set a password for the database}"
    ports:
      - "127.0.0.1:8000:8000"
    volumes:
      - ../../models:/models:ro
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: loanmark
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?Set a password for the database}"
    volumes:
      - records:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "loanmark"]
      interval: 5s
    restart: unless-stopped
volumes:
  records:
