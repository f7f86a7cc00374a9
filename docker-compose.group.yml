# inventoryd on a MySQL group of three members. See docs/availability.md.
#
#   docker compose -f docker-compose.group.yml up --build --detach
#
# Set MYSQL_ROOT_PASSWORD (letters and digits) in .env too, before the first start.
name: inventoryd-group

x-member: &member
  extends: { file: docker-compose.yml, service: mysql }
  environment:
    MYSQL_RANDOM_ROOT_PASSWORD: ""
    MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:-development}

services:
  inventoryd:
    extends: { file: docker-compose.yml, service: inventoryd }
    environment:
      INVENTORYD_MYSQL: mysql://inventory:${MYSQL_PASSWORD:-development}@mysql:3306,mysql-2:3306,mysql-3:3306/inventory
    depends_on:
      keep-group: { condition: service_healthy }

  mysql:
    <<: *member
    command: [--server-id=1, --report-host=mysql, --gtid-mode=ON, --enforce-gtid-consistency=ON,
              --innodb-buffer-pool-size=512M, --innodb-redo-log-capacity=512M]
  mysql-2:
    <<: *member
    command: [--server-id=2, --report-host=mysql-2, --gtid-mode=ON, --enforce-gtid-consistency=ON,
              --innodb-buffer-pool-size=512M, --innodb-redo-log-capacity=512M]
    volumes: ["mysql-2:/var/lib/mysql"]
  mysql-3:
    <<: *member
    command: [--server-id=3, --report-host=mysql-3, --gtid-mode=ON, --enforce-gtid-consistency=ON,
              --innodb-buffer-pool-size=512M, --innodb-redo-log-capacity=512M]
    volumes: ["mysql-3:/var/lib/mysql"]

  keep-group:
    image: mysql:8.4
    entrypoint: [bash, /keep-group, "mysql:3306", "mysql-2:3306", "mysql-3:3306"]
    environment:
      MYSQL_PWD: ${MYSQL_ROOT_PASSWORD:-development}
    volumes:
      - ./scripts/keep-group:/keep-group:ro
    depends_on:
      mysql: { condition: service_healthy }
      mysql-2: { condition: service_healthy }
      mysql-3: { condition: service_healthy }
    healthcheck:
      # The daemon must not meet a new server before that is read-only and in the group.
      test:
        - CMD-SHELL
        - >-
          for host in mysql mysql-2 mysql-3; do mysql -h $$host -N -e "SELECT COUNT(*) FROM
          performance_schema.replication_group_members WHERE member_state = 'ONLINE'" |
          grep -q '[23]' && exit 0; done; exit 1
      interval: 5s
      start_period: 120s
    restart: unless-stopped

  redis:
    extends: { file: docker-compose.yml, service: redis }

  prometheus:
    extends: { file: docker-compose.yml, service: prometheus }

volumes:
  mysql:
  mysql-2:
  mysql-3:
  prometheus:
  redis:
