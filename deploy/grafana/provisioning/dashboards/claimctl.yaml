apiVersion: 1
providers:
  - name: claimctl
    type: file
    options: {path: /etc/grafana/dashboards}
