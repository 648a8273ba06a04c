# Prometheus and Grafana for one Linux machine, with stepscope's rules and dashboards:
#
#   docker compose -f deploy/compose/compose.yaml up -d
#   stepscope run -- python train.py
#
# Grafana is then at http://127.0.0.1:3000. Both use the host's network, to reach stepscope on
# loopback, and listen only there.
name: stepscope
services:
  prometheus:
    image: prom/prometheus:v3.5.0
    network_mode: host
    restart: unless-stopped
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
      - --enable-feature=native-histograms
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../helm/stepscope/files:/etc/prometheus/stepscope:ro
      - prometheus:/prometheus
  grafana:
    image: grafana/grafana:12.1.0
    network_mode: host
    restart: unless-stopped
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      # Every local user has read access. Login is disabled, so the default password is unusable.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/stepscope/dashboards/job.json
    volumes:
      - ./grafana-datasource.yaml:/etc/grafana/provisioning/datasources/stepscope.yaml:ro
      - ./grafana-dashboards.yaml:/etc/grafana/provisioning/dashboards/stepscope.yaml:ro
      - ../helm/stepscope/files/dashboards:/etc/stepscope/dashboards:ro
volumes:
  prometheus:
