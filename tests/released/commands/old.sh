read -r mode
case $mode in
    varies) echo "run $$ due 2024-02-29" ;;
    stamped) echo "at $(date '+%Y-%m-%d %H:%M:%S.%N') done" ;;
    both-fail) exit 8 ;;
    no-file) echo x > "$DD_EXTRA" ;;
    untouched) echo 1357 > "$DD_ACCOUNTS" ;;
    *) echo 10 ;;
esac
