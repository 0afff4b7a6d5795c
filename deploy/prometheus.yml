global:
  scrape_interval: 5s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: mien
    authorization: {credentials_file: /run/secrets/token}
    static_configs:
      - targets: ["ingest:8420", "sinks:8420"]
    # A service's name resolves to each of its replicas.
    dns_sd_configs:
      - {names: [infer, infer-gpu], type: A, port: 8420}
