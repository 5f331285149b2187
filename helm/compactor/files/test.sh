# What `helm test` runs. Bash and openssl are the only HTTP client that the image is sure to have.
set -euo pipefail

# Sends its input to the API, and prints the answer.
exchange() {
  if [[ -z ${API_TLS_NAME:-} ]]; then
    exec 3<>"/dev/tcp/$API_HOST/$API_PORT"
    cat >&3
    cat <&3
    return
  fi
  local client=(openssl s_client -quiet -verify_quiet -verify_return_error -verify_hostname "$API_TLS_NAME"
    -servername "$API_TLS_NAME" -connect "$API_HOST:$API_PORT")
  if [[ -n ${API_CA:-} ]]; then "${client[@]}" -CAfile <(printf '%s\n' "$API_CA"); else "${client[@]}"; fi
}

expect() {
  local wanted=$1 path=$2 token status=
  read -r token <<<"${3:-}"
  read -r -t 60 _ status _ < <(
    {
      printf 'GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n' "$path" "$API_HOST"
      if [[ -n $token ]]; then printf 'Authorization: Bearer %s\r\n' "${token//[[:space:]]/}"; fi
      printf '\r\n'
    } | exchange
  ) || true
  echo "GET $path: ${status:-no answer}, expected $wanted"
  [[ $status == "$wanted" ]]
}

expect 200 /readyz
# A list asks every processor, so this also shows that they reach each other.
expect 200 '/v1/sessions?limit=1' "${API_TOKEN:-}"
if [[ -n ${API_TOKEN:-} ]]; then expect 401 '/v1/sessions?limit=1'; fi
