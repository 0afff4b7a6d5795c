sources:
  - name: drawn
    url: drawn.mp4
    fps: 1.5
    fov: 72.5
    min_face: 20
    zones:
      watch: [[[0, 0], [0.95, 0], [1, 1], [0, 1]], [[0, 0], [0.5, 0], [0.5, 0.5]]]
      ignore: [[[0, 0], [0.01, 0], [0, 0.00001]]]
stages:
  landmarks: {gaze: true}
  temporal: {calibrate: false, window: 3s}
sinks: [{type: csv, dir: full}]
