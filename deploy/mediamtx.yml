rtspAddress: 0.0.0.0:8554
rtspTransports: [tcp]
rtmp: no
hls: no
webrtc: no
srt: no
paths:
  demo:
