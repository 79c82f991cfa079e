# MODEL_DIR=/path/to/models/faces docker compose -f serving/compose.yaml up
services:
  model:
    image: tensorflow/serving:2.21.0
    entrypoint: tensorflow_model_server
    command: [--rest_api_port=8501, --model_config_file=/config/models.config]
    ports:
      - "127.0.0.1:${PORT:-8501}:8501"
    volumes:
      - type: bind
        source: ${MODEL_DIR:?set MODEL_DIR to the absolute path of the exported versions}
        target: /models/tfcgan
        read_only: true
      - ./models.config:/config/models.config:ro
    restart: unless-stopped
