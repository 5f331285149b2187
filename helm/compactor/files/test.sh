# What `helm test` runs. Bash is the only HTTP client that the image is sure to have.
set -euo pipefail

expect() {
  local wanted=$1 path=$2 token=${3:-} status
  exec 3<>"/dev/tcp/$API_HOST/$API_PORT"
  {
    printf 'GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n' "$path" "$API_HOST"
    if [[ -n $token ]]; then printf 'Authorization: Bearer %s\r\n' "${token//[[:space:]]/}"; fi
    printf '\r\n'
  } >&3
  read -r -t 60 _ status _ <&3
  echo "GET $path: $status, expected $wanted"
  [[ $status == "$wanted" ]]
}

expect 200 /readyz
# A list asks every processor, so this also shows that they reach each other.
expect 200 '/v1/sessions?limit=1' "${API_TOKEN:-}"
if [[ -n ${API_TOKEN:-} ]]; then expect 401 '/v1/sessions?limit=1'; fi
