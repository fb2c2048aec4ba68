apiVersion: 1
providers:
  - name: Byre
    type: file
    options:
      path: /etc/dashboards
