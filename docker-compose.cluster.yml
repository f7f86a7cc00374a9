# inventoryd with eight units on a Redis Cluster of three primaries. See docs/scaling.md.
#
#   docker compose -f docker-compose.cluster.yml up --build --detach
name: inventoryd-cluster

x-node: &node
  extends: { file: docker-compose.yml, service: redis }
  # Without full coverage, the loss of a node sends only its own units to MySQL.
  command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:-development}",
            --cluster-enabled, "yes", --cluster-require-full-coverage, "no"]

services:
  inventoryd:
    extends: { file: docker-compose.yml, service: inventoryd }
    environment:
      INVENTORYD_REDIS: redis://:${REDIS_PASSWORD:-development}@redis:6379,redis-2:6379,redis-3:6379
    depends_on:
      form-cluster: { condition: service_completed_successfully }

  # Nodes remember each other by address, so the addresses are fixed.
  redis:
    <<: *node
    networks: { default: { ipv4_address: 172.29.77.11 } }
  redis-2:
    <<: *node
    volumes: ["redis-2:/data"]
    networks: { default: { ipv4_address: 172.29.77.12 } }
  redis-3:
    <<: *node
    volumes: ["redis-3:/data"]
    networks: { default: { ipv4_address: 172.29.77.13 } }

  form-cluster:
    image: redis:8.2
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:-development}
    command:
      - sh
      - -c
      - >-
        redis-cli -h redis cluster info | grep -q cluster_slots_assigned:16384 ||
        redis-cli --cluster create redis:6379 redis-2:6379 redis-3:6379 --cluster-yes
    depends_on:
      redis: { condition: service_healthy }
      redis-2: { condition: service_healthy }
      redis-3: { condition: service_healthy }

  set-units:
    build: .
    entrypoint: [inventoryctl, --server, "inventoryd:50051", units, "8"]
    healthcheck: { disable: true }
    depends_on:
      inventoryd: { condition: service_healthy }

  mysql:
    extends: { file: docker-compose.yml, service: mysql }

  prometheus:
    extends: { file: docker-compose.yml, service: prometheus }

networks:
  default:
    ipam:
      config:
        - { subnet: 172.29.77.0/24, ip_range: 172.29.77.128/25 }

volumes:
  mysql:
  prometheus:
  redis:
  redis-2:
  redis-3:
