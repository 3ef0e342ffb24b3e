# Provisions Grafana, which reads `datasources` from one mount of this file and `providers` from another.
apiVersion: 1
datasources:
  - {name: Prometheus, type: prometheus, access: proxy, url: "http://prometheus:9090", isDefault: true}
providers:
  - name: livegate
    options: {path: /etc/grafana/dashboards}
