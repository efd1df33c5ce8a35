FROM python:3.11-slim

# "cluster,bertscore,meteor" makes an image for workers of the slow queue.
ARG EXTRAS=cluster
COPY . /src
RUN case "${EXTRAS}" in *meteor*) apt-get update && apt-get install -y --no-install-recommends default-jre-headless;; esac \
    && pip install --no-cache-dir "/src[${EXTRAS}]" \
    && rm -r /src \
    && useradd --create-home leaderboard \
    && install --directory --owner leaderboard --mode 700 /data /models

USER leaderboard
ENV LEADERBOARD_DATA=/data HF_HOME=/models/huggingface SACREBLEU=/models/sacrebleu
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["leaderboard"]
CMD ["serve", "--host", "0.0.0.0"]
