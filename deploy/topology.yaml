# The topology of compose.yaml. Its addresses are those of the containers' own network.
nats: nats://nats:4222
http: 0.0.0.0:8420
hosts: [ingest, sinks]
sources:
  - {name: demo, url: "rtsp://mediamtx:8554/demo", fps: 10}
sinks:
  - {type: arrow, dir: /data, roll_every: 1m, retain: 7d}
