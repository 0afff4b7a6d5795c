# The native libraries, and the clients that fetch the face models. make installs them in .deps/env.
name: mien
channels: [conda-forge]
dependencies:
  - libopencv=4.13.0=headless*
  - ffmpeg=8.1.1
  - libheif=1.19.7
  - onednn=3.13.4=omp*
  - libblas=3.11.0=*netlib # OpenBLAS would spin a thread on each core at every start
  - pkg-config=0.29.2
  - patchelf=0.19.2
  - python=3.14.8 # as in .python-version: scikit-image and ONNX Runtime have no build for 3.15
  - pip=26.2.1
  - nodejs=26.2.0
