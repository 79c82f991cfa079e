# Add with a second -f. It is not the default: one bad row fails every request in its batch.
services:
  model:
    command:
      - --rest_api_port=8501
      - --model_config_file=/config/models.config
      - --enable_batching=true
      - --batching_parameters_file=/config/batching.config
    volumes:
      - ./batching.config:/config/batching.config:ro
