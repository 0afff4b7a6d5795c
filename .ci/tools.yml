# Programs that only the checks need. make installs them in .deps/tools.
name: mien-tools
channels: [conda-forge]
dependencies:
  - mediamtx=1.17.1
  - docker-compose=5.5.1
  - mosquitto=2.0.20
  - prometheus=2.34.0
  - mesa-lavapipe=26.2.3
