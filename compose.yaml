# A whole pipeline on one host, with the demo clip as its camera. See docs/operations.md.
name: mien

x-service: &service
  user: "65532:65532"
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-worker: &worker
  <<: *service
  build: .
  platform: linux/amd64 # the only one that Mien builds on
  # A container's first process cannot end by its own signal, so without this a crash would exit with 2.
  init: true
  environment: {MIEN_TOKEN: "${MIEN_TOKEN:?set it to a password for the dashboard and the metrics}"}
  entrypoint: [mien, run, -f, /etc/mien/topology.yaml, --stages]
  volumes: [./deploy:/etc/mien:ro]
  depends_on: [nats]

services:
  nats:
    <<: *service
    image: nats:2.15-alpine
    entrypoint: [nats-server, --config, /etc/mien/nats.conf]
    command: []
    volumes: [./deploy:/etc/mien:ro]
    ports: ["127.0.0.1:4222:4222"]

  mediamtx:
    <<: *service
    image: bluenviron/mediamtx:1.17.1
    entrypoint: [/mediamtx, /etc/mien/mediamtx.yml]
    volumes: [./deploy:/etc/mien:ro]
    ports: ["127.0.0.1:8554:8554"]

  camera:
    <<: *service
    build: .
    platform: linux/amd64
    entrypoint: [ffmpeg, -v, error, -re, -stream_loop, "-1", -i, /opt/mien/demo.mp4, -an, -c:v, libx264, -preset, ultrafast,
                 -g, "24", -rtsp_transport, tcp, -f, rtsp, "rtsp://mediamtx:8554/demo"]
    depends_on: [mediamtx]

  ingest:
    <<: *worker
    command: ["decode,detect"]

  # docker compose up --scale infer=3
  infer:
    <<: *worker
    command: ["landmarks,describe,infer"]

  # docker compose --profile gpu up
  infer-gpu:
    <<: *worker
    profiles: [gpu]
    build: {context: ., args: {GPU: cuda}}
    command: [infer, --device, cuda]
    deploy: {resources: {reservations: {devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]}}}

  sinks:
    <<: *worker
    command: ["temporal,sinks"]
    volumes: [./deploy:/etc/mien:ro, results:/data]
    ports: ["127.0.0.1:8420:8420"]

  prometheus:
    <<: *service
    user: "65534:65534"
    image: prom/prometheus:v3.5.0
    entrypoint: [prometheus, --config.file=/etc/mien/prometheus.yml, --storage.tsdb.path=/prometheus, --web.listen-address=0.0.0.0:9090]
    command: []
    volumes: [./deploy:/etc/mien:ro]
    secrets: [token]
    ports: ["127.0.0.1:9090:9090"]

secrets:
  token: {environment: MIEN_TOKEN}

volumes:
  results:
