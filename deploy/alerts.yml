# Prometheus alerts on Mien's own health. A site's questions, such as a long queue, are the topology's rules.
groups:
  - name: mien
    rules:
      - alert: MienWorkerDown
        expr: up{job="mien"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The worker {{ $labels.instance }} does not answer"}
      - alert: MienCameraDown
        expr: max by (camera) (mien_camera_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "The camera {{ $labels.camera }} is down; /healthz says why"}
      - alert: MienNothingStored
        expr: >-
          max by (camera) (mien_camera_up) == 1
          and sum by (camera) (rate(mien_camera_frames_analysed_total[2m])) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "The camera {{ $labels.camera }} is up, but no frame reaches the sinks; check the workers and the broker"}
      - alert: MienFramesDropped
        expr: >-
          sum by (camera) (rate(mien_camera_frames_dropped_total[5m]))
          > 0.05 * sum by (camera) (rate(mien_camera_frames_analysed_total[5m]))
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The camera {{ $labels.camera }} loses over 5% of its frames; lower its fps, or add workers"}
      - alert: MienRowsMissed
        expr: increase(mien_sink_rows_missed_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "A {{ $labels.sink }} sink has left out rows"}
      - alert: MienStageErrors
        expr: increase(mien_stage_errors_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: "The {{ $labels.stage }} stage has failed on some frames; see the error column of frames"}
