# One file for every worker on three hosts; each picks its work with --stages.
name: site
nats: tls://a.example:4222,tls://b.example:4222,tls://c.example:4222
nats_tls: {ca: ca.pem, cert: host.pem, key: host.key}
http: 127.0.0.1:8420

x-camera: &camera {fps: 10, transport: tcp}
sources:
  - {<<: *camera, name: entrance, url: "rtsp://viewer:${CAMERA_PASSWORD}@entrance.example/main"}
  - {<<: *camera, name: hall, url: "rtsp://viewer:${CAMERA_PASSWORD}@hall.example/main"}
stages:
  infer: {model: compact, workers: 2, batch: 32, max_wait: 5ms}
sinks:
  - {type: arrow, dir: /var/lib/mien, retain: 90d}
