time=$(($1 * 2 + $(cat "$2") + ${#MODE}))
echo "{\"time\": $time, \"bytes\": 64, \"correct\": true}"
