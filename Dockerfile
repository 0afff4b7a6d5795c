# docker build --build-arg GPU=cuda adds ONNX Runtime's CUDA provider.
FROM gcc:16-trixie AS build
COPY --from=golang:1.27 /usr/local/go /usr/local/go
ENV PATH=/usr/local/go/bin:$PATH
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/micromamba
WORKDIR /opt/mien
COPY . .
ARG GPU=
RUN make build GPU=$GPU .deps/samples/WolfgangLanger_Pexels.mp4

FROM debian:trixie-slim
# Cameras' certificates are verified with these authorities.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
# The binary finds its libraries at the path where it was built. compose.yaml's camera needs ffmpeg from there too.
COPY --from=build /opt/mien/.deps/env /opt/mien/.deps/env
COPY --from=build /opt/mien/.deps/samples/WolfgangLanger_Pexels.mp4 /opt/mien/demo.mp4
COPY --from=build /opt/mien/bin/mien /usr/local/bin/mien
RUN ln -s /opt/mien/.deps/env/bin/ffmpeg /usr/local/bin/ffmpeg && install -d -o 65532 -g 65532 /data /home/mien
# Downloaded networks and the GPU drivers' caches go under the home.
ENV HOME=/home/mien
USER 65532:65532
ENTRYPOINT ["mien"]
