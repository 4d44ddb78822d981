from=$1/$(cat)
cp "$from/OUT.csv" "$DD_OUT"
cp "$from/REPORT" "$DD_REPORT"
cp "$from/EVENTS.jsonl" "$DD_EVENTS"
