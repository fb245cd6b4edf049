# Make the key with: hookledger key create --name prometheus --role support
# Scrape each server directly, not through the load balancer.

scrape_configs:
  - job_name: hookledger
    authorization:
      credentials_file: /etc/prometheus/hookledger.key
    static_configs:
      - targets: ["127.0.0.1:8080"]
rule_files:
  - alerts.yml
