# inventoryd, Redis and MySQL for one machine. Only this machine can reach the published ports.
#
#   docker compose up --build --wait
#   docker compose --profile metrics up --wait     adds Prometheus on http://127.0.0.1:9090
#
# Set MYSQL_PASSWORD and REDIS_PASSWORD (letters and digits) in .env before the first start.
name: inventoryd

services:
  inventoryd:
    build: .
    image: inventoryd:local
    pull_policy: build
    environment:
      INVENTORYD_REDIS: redis://:${REDIS_PASSWORD:-development}@redis:6379
      INVENTORYD_MYSQL: mysql://inventory:${MYSQL_PASSWORD:-development}@mysql:3306/inventory
      INVENTORYD_METRICS_LISTEN: 0.0.0.0:9464
      # Replace this with INVENTORYD_TOKENS_FILE before you publish the port any wider.
      INVENTORYD_ALLOW_ANONYMOUS: "true"
    ports:
      - 127.0.0.1:50051:50051
    depends_on:
      mysql: { condition: service_healthy }
      redis: { condition: service_healthy }
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 30s
    restart: unless-stopped

  # It saves no data: MySQL holds every acknowledged write.
  redis:
    image: redis:8.2
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:-development}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-development}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      retries: 15
    restart: unless-stopped

  mysql:
    image: mysql:8.4
    command: [--innodb-buffer-pool-size=1G, --innodb-redo-log-capacity=1G]
    environment:
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
      MYSQL_DATABASE: inventory
      MYSQL_USER: inventory
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:-development}
    volumes:
      - mysql:/var/lib/mysql
    healthcheck:
      # Over TCP, since the image first runs a temporary server on the socket alone.
      test: [CMD-SHELL, 'MYSQL_PWD="$$MYSQL_PASSWORD" mysql -h 127.0.0.1 -u inventory -e "DO 1" inventory']
      interval: 2s
      start_period: 120s
      retries: 15
    stop_grace_period: 60s
    restart: unless-stopped

  prometheus:
    profiles: [metrics]
    image: prom/prometheus:v3.5.0
    volumes:
      - ./config/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./config/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    ports:
      - 127.0.0.1:9090:9090
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:9090/-/ready"]
      interval: 5s
    restart: unless-stopped

volumes:
  mysql:
  prometheus:
  redis:
