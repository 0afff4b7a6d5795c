# Two cameras in one process. Run it with: LOBBY_PASSWORD=… mien run -f examples/one-box.yaml
http: 127.0.0.1:8420
sources:
  - name: lobby
    url: "rtsp://viewer:${LOBBY_PASSWORD}@127.0.0.1:8554/lobby"
    fps: 10
    min_face: 32
    zones:
      watch:
        - [[0, 0.1], [1, 0.1], [1, 1], [0, 1]]
      ignore: # a poster
        - [[0.75, 0.15], [0.95, 0.15], [0.95, 0.6], [0.75, 0.6]]
  - {name: desk, url: /dev/video0, fps: 5}
sinks:
  - {type: arrow, dir: out, roll_every: 10m, retain: 30d}
