global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

scrape_configs:
  - job_name: livegate
    authorization:
      credentials_file: /run/secrets/metrics_key
    dns_sd_configs:
      - {names: [replica], type: A, port: 8000}
