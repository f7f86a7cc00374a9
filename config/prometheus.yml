# The Prometheus of docker-compose.yml. The alert rules expect the job name "inventoryd".
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: inventoryd
    static_configs:
      - targets: ["inventoryd:9464"]
