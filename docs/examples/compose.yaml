# Make a file .env beside this one, once, and keep a copy with your backups:
#
#   (umask 077; cat > .env) <<END
#   POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   HOOKLEDGER_SECRET_KEY=$(openssl rand -base64 32)
#   HOOKLEDGER_PUBLIC_URL=https://hooks.example.com
#   END
#
# Start or upgrade:        docker compose up --detach
# The first admin's link:  docker compose logs hookledger
# Check the books:         docker compose exec hookledger hookledger verify
# Back up:                 docker compose exec -T postgres pg_dump --username hookledger --format custom > hookledger.dump

x-settings: &settings
  DATABASE_URL: postgres://hookledger:${POSTGRES_PASSWORD:?}@postgres/hookledger?sslmode=disable
  HOOKLEDGER_SECRET_KEY: ${HOOKLEDGER_SECRET_KEY:?}
  HOOKLEDGER_PUBLIC_URL: ${HOOKLEDGER_PUBLIC_URL:?}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: hookledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is closed until the first start has made the database.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, hookledger]
      interval: 2s
      retries: 60

  migrate:
    image: hookledger:latest
    pull_policy: never
    command: [migrate]
    environment: *settings
    depends_on:
      postgres: {condition: service_healthy}

  hookledger:
    image: hookledger:latest
    pull_policy: never
    restart: unless-stopped
    environment:
      <<: *settings
      HOOKLEDGER_MIGRATE: "false"
      # A proxy on the host arrives from the network's gateway. For one in a container, give its address.
      HOOKLEDGER_TRUSTED_PROXIES: 172.29.80.1/32
    ports:
      - 127.0.0.1:8080:8080
    read_only: true
    volumes:
      - /tmp
    cap_drop: [ALL]
    # Running requests get 20 seconds to finish.
    stop_grace_period: 30s
    depends_on:
      migrate: {condition: service_completed_successfully}

volumes:
  database:

networks:
  default:
    ipam:
      config:
        - {subnet: 172.29.80.0/24, gateway: 172.29.80.1}
