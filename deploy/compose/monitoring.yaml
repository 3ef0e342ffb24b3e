# Adds Prometheus with the alerts, and Grafana with the dashboard. Add it after compose.yaml.
services:
  replica:
    environment:
      LIVEGATE_API_KEYS: ${LIVEGATE_API_KEYS},${METRICS_KEY:?make one with openssl rand -hex 24}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes:
      - ../monitoring/prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../monitoring/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    secrets: [metrics_key]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose one for the user admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    volumes:
      - ../monitoring/grafana.yaml:/etc/grafana/provisioning/datasources/livegate.yaml:ro
      - ../monitoring/grafana.yaml:/etc/grafana/provisioning/dashboards/livegate.yaml:ro
      - ../monitoring/dashboard.json:/etc/grafana/dashboards/livegate.json:ro
    ports: ["127.0.0.1:3000:3000"]

secrets:
  metrics_key:
    environment: METRICS_KEY

volumes:
  prometheus:
