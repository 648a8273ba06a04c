#!/bin/sh
# Runs `stepscope serve` with the given flags, and exits only on SIGTERM or SIGINT. A sidecar that
# exits blocks the start of the trainer, and later removes its pod from the DNS records of the job.

user_settings=/etc/stepscope/config.yaml
default_settings=/etc/stepscope-defaults.yaml
# `serve` requires valid settings at startup, but the ConfigMap may be absent or invalid.
settings_link=$STEPSCOPE_DIR/settings.yaml

link_settings() {
  # shellcheck disable=SC3013  # dash has -ef
  [ "$settings_link" -ef "$1" ] || ln -sf "$1" "$settings_link"
}

# The shell runs a trap during `wait`, but not during a foreground command.
sleep_interruptibly() {
  sleep "$1" &
  wait $!
}

stop_server() {
  [ -z "$server_pid" ] || { kill -TERM "$server_pid" && wait "$server_pid"; }
  exit 0
}

server_pid=
trap stop_server TERM INT

# On the host network the port may belong to another pod. The PodMonitor requests this same path.
metrics_path=/metrics
[ -z "$POD_IP" ] || [ "$POD_IP" != "$HOST_IP" ] || metrics_path=/metrics/$POD_UID

while :; do
  if stepscope check-config $user_settings >/dev/null 2>&1; then
    link_settings $user_settings
  else
    link_settings $default_settings
  fi
  stepscope serve --config.file="$settings_link" --web.listen-address=":${POD_PORT:-$DEFAULT_PORT}" \
    --web.telemetry-path="$metrics_path" "$@" &
  server_pid=$!
  while sleep_interruptibly 2 && kill -0 "$server_pid" 2>/dev/null; do
    if [ -e $user_settings ]; then
      link_settings $user_settings
    else
      link_settings $default_settings
    fi
  done
  server_pid=
  echo "stepscope: not serving; trying again in 5 s" >&2
  sleep_interruptibly 5
done
