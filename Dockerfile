FROM python:3.11-slim

# "cluster,bertscore" makes an image for workers of the slow queue.
ARG EXTRAS=cluster
COPY . /src
RUN pip install --no-cache-dir "/src[${EXTRAS}]" \
    && rm -r /src \
    && useradd --create-home leaderboard \
    && install --directory --owner leaderboard --mode 700 /data

USER leaderboard
ENV LEADERBOARD_DATA=/data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["leaderboard"]
CMD ["serve", "--host", "0.0.0.0"]
